// Package meaning is the attributes that say what a variable's numbers stand for. An
// array has one set of them for the steps of all items, so those must agree or be joined.
package meaning

import (
	"fmt"
	"maps"
	"slices"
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
	// packing spells the attributes by which a reader unpacks values by hand.
	packing string
	terms   [len(termNames)]string
	flags   flags
}

// termNames are attributes that must agree where two items have them.
var termNames = [...]string{"positive", "cell_methods", "GRIB_typeOfLevel", "GRIB_stepType", "GRIB_grid"}

// Of reads a variable's meaning. It leaves out the units of times, which are converted.
func Of(form view.Form, attrs ingestor.Attrs) Meaning {
	m := Meaning{Ranges: rangesOf(attrs), packing: packingOf(attrs), flags: flagsOf(form, attrs)}
	if !form.IsTime() {
		m.units = withoutSince(strings.Trim(attrs.Text("units"), " \x00"))
	}
	for i, name := range termNames {
		if m.terms[i] = strings.Trim(attrs.Text(name), " \x00"); name == "cell_methods" {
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

// packingOf knows the names that producers use instead of CF's, and CF's own written as text.
func packingOf(attrs ingestor.Attrs) string {
	var stated []string
	for name, value := range attrs {
		switch name {
		case "scale_factor", "add_offset":
			if _, applied := cf.Number(attrs, name); applied {
				continue
			}
			fallthrough
		case "Slope", "Intercept", "slope", "intercept", "ScaleFactor", "Offset", "SCALING_FACTOR", "OFFSET", "Scale":
			if numbers := cf.Numbers(attrs, name); numbers != nil {
				value = spell(numbers)
			}
			stated = append(stated, fmt.Sprint(name, "=", value))
		}
	}
	slices.Sort(stated)
	return strings.Join(stated, " ")
}

// spell has the digits that a number keeps in either precision.
func spell(numbers []float64) string {
	return strings.Trim(fmt.Sprintf("%.7g", numbers), "[]")
}

// Equal reports whether two meanings are spelled alike.
func (m Meaning) Equal(other Meaning) bool {
	return m.Ranges == other.Ranges && m.units == other.units && m.packing == other.packing && m.terms == other.terms && slices.Equal(m.flags, other.flags)
}

// Join returns a meaning that is true of the cube's values and of those of an item's variable at path.
func (m Meaning) Join(item Meaning, path string) (Meaning, error) {
	switch {
	case !cf.SameUnits(m.units, item.units):
		return m, differs(path, "units", item.units, m.units)
	case m.packing != item.packing:
		return m, fmt.Errorf("%s is packed with %q, but the cube's with %q; state that as scale_factor and add_offset, or ingest it into another target", path, item.packing, m.packing)
	}
	for i, term := range item.terms {
		if m.terms[i] == "" {
			m.terms[i] = term
		} else if term != "" && !strings.EqualFold(term, m.terms[i]) {
			return m, differs(path, termNames[i], term, m.terms[i])
		}
	}
	var err error
	m.Ranges = m.Ranges.Join(item.Ranges)
	m.flags, err = m.flags.join(item.flags, path)
	return m, err
}

func differs(path, attribute, item, cube string) error {
	return fmt.Errorf("%s has the %s %q, but the cube's has %q; ingest it into another target or, if only the spelling differs, "+
		"add --option transform=attributes --option 'attributes.variables={%[1]q:{%[2]q:%[4]q}}'", path, attribute, item, cube)
}

// StatedBy reports whether State would leave the attributes of another meaning as they are.
func (m Meaning) StatedBy(other Meaning) bool {
	return m.Ranges.Join(other.Ranges) == other.Ranges && !m.flags.extends(other.flags)
}

// State returns one item's attributes, in an array's form, as they hold for all items.
func (m Meaning) State(form view.Form, attrs ingestor.Attrs) ingestor.Attrs {
	own := Of(form, attrs)
	if m.StatedBy(own) {
		return attrs
	}
	stated := ingestor.Attrs{}
	maps.Copy(stated, attrs)
	for i, names := range rangeNames {
		for _, name := range names {
			if m.Ranges[i] != own.Ranges[i] {
				delete(stated, name)
			}
		}
	}
	if m.flags.extends(own.flags) {
		m.flags.state(form, stated)
	}
	return stated
}

// Ranges spell the attributes of rangeNames. Many producers work them out for each
// file, and one file's would mask or misstate the values of another.
type Ranges [len(rangeNames)]string

var rangeNames = [...][]string{{"valid_range", "valid_min", "valid_max"}, {"actual_range"}}

func rangesOf(attrs ingestor.Attrs) (r Ranges) {
	for i, names := range rangeNames {
		for _, name := range names {
			if numbers := cf.Numbers(attrs, name); numbers != nil {
				r[i] += name + spell(numbers)
			} else {
				r[i] += attrs.Text(name)
			}
		}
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
