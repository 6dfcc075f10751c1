// Package meaning is the attributes that say what a variable's numbers stand for. An
// array has one set of them for the steps of all items, so those must agree or be joined.
package meaning

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/view"
)

// Meaning is what a variable's attributes say of its values.
type Meaning struct {
	// Ranges spell the valid and the actual range. One that differs between items is empty.
	Ranges Ranges

	units string
	// decoding are the attributes by which a reader decodes values by hand, and notes those that describe them.
	decoding []decodingAttr
	notes    notes
	terms    [len(termNames)]string
	flags    flags
	// undecoded says that the values are times which xarray must leave as numbers.
	undecoded bool
}

// termNames are attributes that must agree where two items have them.
var termNames = [...]string{"positive", "cell_methods", "GRIB_typeOfLevel", "GRIB_stepType", "GRIB_grid"}

// Of reads a variable's meaning. It leaves out the units of times, which are converted.
func Of(form view.Form, attrs ingestor.Attrs) Meaning {
	if !form.IsTime() {
		attrs = Openable(form, attrs)
	}
	m := Meaning{Ranges: rangesOf(form, attrs), flags: flagsOf(form, attrs), undecoded: attrs[undecodedName] != nil}
	m.decoding, m.notes = decodingOf(attrs), notesOf(attrs)
	if !form.IsTime() {
		m.units = strings.Trim(attrs.Text("units"), " \x00")
	}
	for i, name := range termNames {
		m.terms[i] = strings.Trim(attrs.Text(name), " \x00")
		if name == "cell_methods" {
			m.terms[i] = methodInTime(m.terms[i])
		}
	}
	return m
}

// methodInTime is the part of cell_methods that tells a mean from a maximum (CF 7.3).
func methodInTime(cellMethods string) string {
	_, rest, _ := strings.Cut(" "+cellMethods, " time:")
	for word := range strings.FieldsSeq(rest) {
		if !strings.HasSuffix(word, ":") {
			return "time: " + word
		}
	}
	return ""
}

// Equal reports whether two meanings are spelled alike.
func (m Meaning) Equal(other Meaning) bool {
	return m.Ranges == other.Ranges && slices.Equal(m.notes, other.notes) && m.sameValues(other)
}

func (m Meaning) sameValues(other Meaning) bool {
	return m.units == other.units && m.terms == other.terms && m.undecoded == other.undecoded &&
		slices.Equal(m.decoding, other.decoding) && slices.Equal(m.flags, other.flags)
}

// Narrowed returns what remains of m once it is joined with a meaning that differs only in its
// ranges and its descriptions. It reports false for any other.
func (m Meaning) Narrowed(other Meaning) (Meaning, bool) {
	if !m.sameValues(other) {
		return m, false
	}
	m.Ranges, m.notes = m.Ranges.Join(other.Ranges), m.notes.merge(other.notes)
	return m, true
}

// WithNotesSharedBy returns the meaning with only those descriptions that another has too.
func (m Meaning) WithNotesSharedBy(other Meaning) Meaning {
	m.notes = m.notes.join(other.notes)
	return m
}

// WithNotesOf returns the meaning with those descriptions of another that it does not contradict.
func (m Meaning) WithNotesOf(other Meaning) Meaning {
	m.notes = slices.DeleteFunc(slices.Clone(other.notes), func(theirs note) bool {
		own, found := m.notes.find(theirs.name)
		return found && own.digest != theirs.digest
	})
	return m
}

// WithUnitsOf returns the meaning with the units of another, if it has none.
func (m Meaning) WithUnitsOf(other Meaning) Meaning {
	m.units = cmp.Or(m.units, other.units)
	return m
}

// Join returns a meaning that is true of the cube's values and of those of an item's variable at path.
func (m Meaning) Join(item Meaning, path string) (Meaning, error) {
	if !cf.SameUnits(m.units, item.units) {
		return m, differs(path, "units", item.units, m.units)
	}
	advise := func(attribute, value string) string { return adviseSetting(path, attribute, value) }
	if err := checkDecoding(m.decoding, item.decoding, path, advise); err != nil {
		return m, err
	}
	for i, term := range item.terms {
		if m.terms[i] == "" {
			m.terms[i] = term
		} else if term != "" && !strings.EqualFold(term, m.terms[i]) {
			return m, differs(path, termNames[i], term, m.terms[i])
		}
	}
	var err error
	m.Ranges, m.notes = m.Ranges.Join(item.Ranges), m.notes.join(item.notes)
	m.undecoded = m.undecoded || item.undecoded
	m.flags, err = m.flags.join(item.flags, path)
	return m, err
}

func differs(path, attribute, item, cube string) error {
	return fmt.Errorf("%s has the %s %q, but the cube's has %q; ingest it into another target or, "+
		"if only the spelling differs, %s",
		path, attribute, item, cube, adviseSetting(path, attribute, strconv.Quote(cube)))
}

// adviceToTransform forces all files, since a cube takes a new transform only for all of its items.
const adviceToTransform = "ingest all files with --force-reingest --transform attributes"

// adviseSetting says how to give a variable an attribute, whose value is in JSON.
func adviseSetting(variable, attribute, value string) string {
	return fmt.Sprintf("%s --attributes.variables '%s=%s=%s'", adviceToTransform, path.Base(variable), attribute, value)
}

// StatedBy reports whether the attributes of another meaning decode the values of this one too.
func (m Meaning) StatedBy(other Meaning) bool {
	return m.Ranges.Join(other.Ranges) == other.Ranges && !m.flags.extends(other.flags) &&
		(other.undecoded || !m.undecoded)
}

// State returns one item's attributes, in an array's form, as they hold for all items.
func (m Meaning) State(form view.Form, attrs ingestor.Attrs) ingestor.Attrs {
	own := Of(form, attrs)
	gainsUnits := own.units == "" && m.units != "" && !form.IsTime()
	if m.StatedBy(own) && slices.Equal(m.notes, own.notes) && !gainsUnits {
		return attrs
	}
	stated := ingestor.Attrs{}
	maps.Copy(stated, attrs)
	if gainsUnits {
		stated["units"] = m.units
	}
	for i, names := range rangeNames {
		for _, name := range names {
			if m.Ranges[i] != own.Ranges[i] {
				delete(stated, name)
			}
		}
	}
	for _, described := range own.notes {
		if !slices.Contains(m.notes, described) {
			delete(stated, described.name)
		}
	}
	if m.flags.extends(own.flags) {
		m.flags.state(form, stated)
	}
	if m.undecoded {
		return LeftAsNumbers(form, stated)
	}
	return stated
}

// Ranges spell the attributes of rangeNames. Many producers work them out for each
// file, and one file's would mask or misstate the values of another.
type Ranges [len(rangeNames)]string

var rangeNames = [...][]string{cf.ValidRangeNames, {"actual_range"}}

func rangesOf(form view.Form, attrs ingestor.Attrs) (r Ranges) {
	for i, names := range rangeNames {
		for _, name := range names {
			if numbers := cf.Numbers(attrs, name); numbers != nil {
				r[i] += name + cf.SpellNumbers(numbers)
			} else {
				r[i] += attrs.Text(name)
			}
		}
	}
	if r[0] == "" {
		return r
	}
	// The same numbers bound other values under another packing.
	if encoding := cf.EncodingOf(form.Type, attrs); encoding.Packed() {
		r[0] += " packed by " + cf.SpellNumbers([]float64{encoding.Scale, encoding.Offset})
	}
	return r
}

// Join keeps the ranges that both state alike.
func (r Ranges) Join(other Ranges) Ranges {
	for i := range r {
		if r[i] != other[i] {
			r[i] = ""
		}
	}
	return r
}

// WithoutActual drops the range that any further item would outdate.
func (r Ranges) WithoutActual() Ranges { return Ranges{r[0]} }
