package grib

import (
	"cmp"
	"fmt"
	"strings"
)

// addVariant adds a word to the field's Variant.
func (f *Field) addVariant(format string, args ...any) {
	f.addRespelled(fmt.Sprintf(format, args...), format, args...)
}

// addRespelled adds a word that the first release spelled otherwise.
func (f *Field) addRespelled(formerly, format string, args ...any) {
	f.Variant = joinWords(f.Variant, fmt.Sprintf(format, args...))
	f.former.variant = joinWords(f.former.variant, formerly)
}

func joinWords(words ...string) string {
	var kept []string
	for _, word := range words {
		if word != "" {
			kept = append(kept, word)
		}
	}
	return strings.Join(kept, "_")
}

// readVariant spells out what a template adds to the parameter, time, level and member.
func (f *Field) readVariant(s section, t productTemplate) {
	switch f.Template {
	case 2, 12:
		f.readDerived(s, 35)
	case 5, 9:
		f.readProbability(s, 35)
	case 6, 10:
		f.addVariant("percentile%d", s.uint(35, 1))
	case 86, 87:
		f.addVariant("quantile%dof%d", s.uint(37, 2), s.uint(35, 2))
	case 15:
		f.addVariant("spatial%d_%d", s.uint(35, 1), s.uint(36, 1))
	case 30:
		f.readBands(s, 14, 1)
	case 31:
		f.readBands(s, 14, 2)
	case 32:
		f.readBands(s, 23, 2)
	case 40, 41, 42, 43:
		f.addVariant("constituent%d", s.uint(12, 2))
	case 105:
		f.readReferencePeriod(s, afterStatistics(s, t.statistics))
	case 106:
		f.readReferencePeriod(s, t.ensemble+3)
	case 107:
		f.readDerived(s, afterStatistics(s, t.statistics))
		f.readReferencePeriod(s, afterStatistics(s, t.statistics)+2)
	case 112:
		f.readReferencePeriod(s, afterStatistics(s, t.statistics)+13)
		f.readProbability(s, afterStatistics(s, t.statistics))
	default:
		if t.process > 12 {
			f.addRespelled(fmt.Sprintf("type%x", s.octets(12, t.process-12)), "%s", f.subject(s))
		}
	}
	const forecastError, analysisError, negativelyPerturbed = 6, 7, 2
	if process := s.uint(t.process, 1); process == forecastError || process == analysisError {
		f.addVariant("error")
	}
	if t.ensemble != 0 && s.uint(t.ensemble, 1) == negativelyPerturbed {
		f.addVariant("negative")
	}
}

// subject spells out the octets that some templates put right after the parameter.
func (f *Field) subject(s section) string {
	const micro, nano = 1e6, 1e9
	aerosol := fmt.Sprintf("aerosol%d", s.uint(12, 2))
	source := fmt.Sprintf("source%d", s.uint(14, 1))
	switch f.Template {
	case 45, 46, 50, 85:
		return joinWords(aerosol, interval(s, 14, micro, "um"))
	case 48, 49:
		return joinWords(aerosol, interval(s, 14, micro, "um"), interval(s, 25, nano, "nm"))
	case 80, 81:
		return joinWords(aerosol, source, interval(s, 15, micro, "um"), interval(s, 26, nano, "nm"))
	case 84:
		return joinWords(aerosol, source, interval(s, 15, micro, "um"))
	case 76, 77, 78, 79:
		return fmt.Sprintf("constituent%d_%s", s.uint(12, 2), source)
	case 70, 71, 72, 73:
		return fmt.Sprintf("postprocessed%d_input%d_centre%d", s.uint(16, 1), s.uint(12, 2), s.uint(14, 2))
	case 103, 104:
		return joinWords("waves", interval(s, 12, 1, "s"))
	case 108, 109, 110, 111:
		return joinWords("wavelength", interval(s, 12, nano, "nm"))
	}
	return fmt.Sprintf("class%d_tile%d_attribute%d", s.uint(12, 1), s.uint(15, 1), s.uint(17, 1))
}

// interval spells a type of code table 4.91 and its two limits. It is empty if the type is missing.
func interval(s section, at int, scale float64, unit string) string {
	first := fmt.Sprintf("%.7g%s", s.scaled(at+1)*scale, unit)
	second := fmt.Sprintf("%.7g%s", s.scaled(at+6)*scale, unit)
	switch s.uint(at, 1) {
	case 255:
		return ""
	case 0, 5:
		return "below_" + first
	case 4, 9:
		return "below_" + second
	case 3, 8:
		return "above_" + first
	case 1, 6:
		return "above_" + second
	case 11:
		return first
	}
	return first + "_to_" + second
}

// readBands names the satellite, the instrument and the wavelength of each band. at is the octet that counts them.
func (f *Field) readBands(s section, at, instrumentSize int) {
	var words []string
	size := 9 + instrumentSize
	for i := range s.uint(at, 1) {
		band := section(s.octets(at+1+i*size, size))
		series, number, instrument := band.uint(1, 2), band.uint(3, 2), band.uint(5, instrumentSize)
		words = append(words, fmt.Sprintf("satellite%d_%d_instrument%d", series, number, instrument))
		if perMetre := band.scaled(5 + instrumentSize); perMetre != 0 {
			words = append(words, fmt.Sprintf("%.7gum", 1e6/perMetre))
		}
	}
	f.addRespelled(fmt.Sprintf("band%x", []byte(s[at:])), "%s", cmp.Or(joinWords(words...), "band"))
}

// readDerived follows code table 4.7.
func (f *Field) readDerived(s section, at int) {
	names := map[int]string{0: "mean", 1: "weighted_mean", 2: "stdev", 4: "spread", 8: "minimum", 9: "maximum"}
	kind := s.uint(at, 1)
	f.addVariant("%s", cmp.Or(names[kind], fmt.Sprintf("derived%d", kind)))
}

// readProbability follows code table 4.9. The field holds percentages, not the parameter.
func (f *Field) readProbability(s section, at int) {
	switch kind, lower, upper := s.uint(at+2, 1), s.scaled(at+3), s.scaled(at+8); kind {
	case 0:
		f.addVariant("prob_below_%g", lower)
	case 1:
		f.addVariant("prob_above_%g", upper)
	case 2:
		f.addVariant("prob_%g_to_%g", lower, upper)
	case 3:
		f.addVariant("prob_above_%g", lower)
	case 4:
		f.addVariant("prob_below_%g", upper)
	default:
		f.addVariant("prob%d_%g_%g", kind, lower, upper)
	}
	f.deriveParameter("%")
}

// readReferencePeriod follows code table 4.101, which says how a field relates to a climatology.
func (f *Field) readReferencePeriod(s section, at int) {
	kind := s.uint(at+1, 1)
	relation, known := map[int]struct{ name, units string }{
		0: {"anomaly", f.Parameter.Units}, 1: {"standardized_anomaly", "1"}, 2: {"significance", "%"},
		3: {"climatology", f.Parameter.Units}, 20: {"efi", "1"}, 21: {"sot", "1"},
	}[kind]
	if !known {
		relation.name = fmt.Sprintf("relation%d", kind)
	}
	f.addVariant("%s", relation.name)
	for i := range s.uint(at+2, 1) {
		f.addVariant("%g", s.scaled(at+3+5*i))
	}
	f.deriveParameter(relation.units)
}

// deriveParameter says that the field holds something derived from its parameter, in those units.
func (f *Field) deriveParameter(units string) {
	derived := *f.Parameter
	derived.Units, derived.StandardName = units, ""
	f.Parameter = &derived
}
