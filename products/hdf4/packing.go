package hdf4

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// Producers mean different things by scale_factor and add_offset, and the attributes do not say which.
const (
	ruleCF     = "cf"     // stored * scale + offset
	ruleHDF4   = "hdf4"   // (stored - offset) * scale, as the library's manual has it
	ruleDivide = "divide" // (stored - offset) / scale
	ruleRaw    = "raw"    // the stored numbers
)

// rangeScale is what MODIS products multiply by for the metres to the satellite.
const rangeScale = 25

func parseRules(entries []string) (map[string]string, error) {
	rules := map[string]string{}
	for _, entry := range entries {
		name, rule := "", entry
		if at := strings.LastIndex(entry, "="); at >= 0 {
			name, rule = entry[:at], entry[at+1:]
		}
		if !slices.Contains([]string{ruleCF, ruleHDF4, ruleDivide, ruleRaw}, rule) {
			return nil, fmt.Errorf("packing: '%s' is not cf, hdf4, divide or raw", rule)
		}
		rules[name] = rule
	}
	return rules, nil
}

func (p *Product) checkRuleNames(variables []*ingestor.Variable) error {
	var names []string
	for _, v := range variables {
		names = append(names, v.Name)
	}
	for name := range p.rules {
		if name != "" && !slices.Contains(names, name) {
			return fmt.Errorf("packing: there is no dataset '%s'%s", name, ingestor.DidYouMean(name, names))
		}
	}
	return nil
}

// packing is a variable's scale_factor and add_offset as they are written.
type packing struct{ scale, offset float64 }

func packingOf(v *ingestor.Variable) packing {
	encoding := cf.EncodingOf(v.Type, v.Attrs)
	return packing{encoding.Scale, encoding.Offset}
}

// knownRule returns what a producer means by a packing, or "" if that is in doubt.
func (p packing) knownRule(global ingestor.Attrs, granule inventory) string {
	if strings.HasPrefix(global.Text("Conventions"), "CF") {
		return ruleCF
	}
	product := granule.modisProduct()
	if math.Abs(p.scale) > 1 {
		return p.ruleOfLargeScale(product)
	}
	switch {
	case product == "09" && float32(p.scale) == 1.0/rangeScale: // it may be meant to divide the range
		return ""
	case p.offset == 0: // nobody else divides by a small scale, and the other rules agree
		return ruleCF
	case slices.Contains([]string{"11", "21"}, product): // land surface temperature and emissivity
		return ruleCF
	case slices.Contains([]string{"04", "05", "06", "07", "08", "35", "ATML2"}, product): // the atmosphere
		return ruleHDF4
	}
	return ""
}

func (p packing) ruleOfLargeScale(modisProduct string) string {
	isPowerOfTen := slices.Contains([]float64{10, 100, 1000, 10_000}, p.scale)
	switch {
	case p.offset != 0:
	case isPowerOfTen && (modisProduct == "09" || modisProduct == "13"): // reflectances and vegetation indices
		return ruleDivide
	case p.scale == rangeScale && slices.Contains([]string{"02", "03", "09"}, modisProduct):
		return ruleCF
	}
	return ""
}

// restatePacking makes each variable's packing CF's. It returns those that it has left in doubt.
func (p *Product) restatePacking(root *ingestor.Dataset, granule inventory) map[*ingestor.Variable]packing {
	doubts := map[*ingestor.Variable]packing{}
	for _, group := range root.Walk("") {
		for _, v := range group.Variables {
			written := packingOf(v)
			switch rule := cmp.Or(p.rules[v.Name], written.knownRule(root.Attrs, granule), p.rules[""]); rule {
			case "":
				doubts[v] = written
			case ruleHDF4:
				restate(v.Attrs, written.scale, -written.offset*written.scale)
			case ruleDivide:
				restate(v.Attrs, 1/written.scale, -written.offset/written.scale)
			case ruleRaw:
				setAside(v.Attrs)
			}
			if v.Unsupported == nil && !v.Type.IsUnsigned() { // the default fill of the others is a likely value
				cf.MarkUnwritten(v)
			}
		}
	}
	return doubts
}

func restate(attrs ingestor.Attrs, scale, offset float64) {
	attrs["scale_factor"], attrs["add_offset"] = scale, offset+0 // with no negative zero
	// These would tell HDF4's tools to apply their own rule again.
	for _, name := range []string{"scale_factor_err", "add_offset_err", "calibrated_nt"} {
		delete(attrs, name)
	}
}

// setAside keeps the packing under names that no reader acts on.
func setAside(attrs ingestor.Attrs) {
	for _, name := range []string{"scale_factor", "add_offset"} {
		if value, found := attrs[name]; found {
			attrs[name+"_in_source"] = value
			delete(attrs, name)
		}
	}
}

// refuseDoubts lets a doubt pass only if its variable has been left out, or has been given another packing.
func refuseDoubts(root *ingestor.Dataset, doubts map[*ingestor.Variable]packing) error {
	for _, group := range root.Walk("") {
		for _, v := range group.Variables {
			if written, isInDoubt := doubts[v]; isInDoubt && packingOf(v) == written {
				return fmt.Errorf("%s has the scale_factor %g and the add_offset %g, by which producers of HDF4 mean "+
					"different things; as the product's guide says, give packing=cf for stored*scale+offset, "+
					"packing=hdf4 for (stored-offset)*scale or packing=divide for (stored-offset)/scale, "+
					"or keep the stored numbers with --option packing=raw", v.Name, written.scale, written.offset)
			}
		}
	}
	return nil
}
