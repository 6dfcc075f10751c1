package hdf

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// Rule is what a producer means by scale_factor and add_offset. The attributes themselves do not say.
type Rule string

// The rules, by the names that the option packing gives them.
const (
	InDoubt    Rule = ""
	RuleCF     Rule = "cf"     // stored * scale + offset
	RuleHDF4   Rule = "hdf4"   // (stored - offset) * scale, as the library's manual has it
	RuleDivide Rule = "divide" // (stored - offset) / scale
	RuleRaw    Rule = "raw"    // the stored numbers
)

// parseRules returns the rule of each dataset that is named, and under "" that of those in doubt.
func parseRules(entries []string) (map[string]Rule, error) {
	rules := map[string]Rule{}
	for _, entry := range entries {
		name, rule := "", Rule(entry)
		if at := strings.LastIndex(entry, "="); at >= 0 {
			name, rule = entry[:at], Rule(entry[at+1:])
		}
		if !slices.Contains([]Rule{RuleCF, RuleHDF4, RuleDivide, RuleRaw}, rule) {
			return nil, fmt.Errorf("packing: '%s' is not cf, hdf4, divide or raw", rule)
		}
		rules[name] = rule
	}
	return rules, nil
}

// Packing is a variable's scale_factor and add_offset as they are written.
type Packing struct{ Scale, Offset float64 }

func packingOf(v *ingestor.Variable) Packing {
	encoding := cf.EncodingOf(v.Type, v.Attrs)
	return Packing{encoding.Scale, encoding.Offset}
}

// IsPowerOfTen reports whether the scale is 10, 100 and so on, as those are by which some producers divide.
func (p Packing) IsPowerOfTen() bool {
	return slices.Contains([]float64{10, 100, 1000, 10_000, 100_000, 1_000_000}, p.Scale)
}

// FollowsCF reports whether a file's attributes declare the CF conventions.
func FollowsCF(global ingestor.Attrs) bool { return strings.Contains(global.Text("Conventions"), "CF") }

// Doubts are the variables whose packing has no rule.
type Doubts map[*ingestor.Variable]Packing

// RestatePacking makes each variable's packing CF's, by the option packing or by what is known of its producer.
func (o *Options) RestatePacking(root *ingestor.Dataset, known func(Packing) Rule) (Doubts, error) {
	doubts := Doubts{}
	var names []string
	for _, group := range root.Walk("") {
		for _, v := range group.Variables {
			names = append(names, v.Name)
			written := packingOf(v)
			switch cmp.Or(o.rules[v.Name], known(written), o.rules[""]) {
			case InDoubt:
				doubts[v] = written
			case RuleHDF4:
				v.Attrs = restated(v.Attrs, written.Scale, -written.Offset*written.Scale)
			case RuleDivide:
				v.Attrs = restated(v.Attrs, 1/written.Scale, -written.Offset/written.Scale)
			case RuleRaw:
				v.Attrs = setAside(v.Attrs)
			}
		}
	}
	for name := range o.rules {
		if name != "" && !slices.Contains(names, name) {
			return nil, fmt.Errorf("packing: there is no dataset '%s'%s", name, ingestor.DidYouMean(name, names))
		}
	}
	return doubts, nil
}

// restated returns a copy, since a dataset with two names is two variables.
func restated(written ingestor.Attrs, scale, offset float64) ingestor.Attrs {
	attrs := maps.Clone(written)
	attrs["scale_factor"], attrs["add_offset"] = scale, offset+0 // with no negative zero
	// These would tell HDF4's tools to apply their own rule again.
	for _, name := range []string{"scale_factor_err", "add_offset_err", "calibrated_nt"} {
		delete(attrs, name)
	}
	return attrs
}

// setAside keeps the packing under names that no reader acts on.
func setAside(written ingestor.Attrs) ingestor.Attrs {
	attrs := maps.Clone(written)
	for _, name := range cf.PackingNames {
		if value, found := attrs[name]; found {
			attrs[name+"_in_source"] = value
			delete(attrs, name)
		}
	}
	return attrs
}

// refuse lets a doubt pass only if its variable has been left out, or has been given another packing.
func (doubts Doubts) refuse(root *ingestor.Dataset) error {
	for _, group := range root.Walk("") {
		for _, v := range group.Variables {
			if written, isInDoubt := doubts[v]; isInDoubt && packingOf(v) == written {
				return fmt.Errorf("%s has the scale_factor %g and the add_offset %g, by which producers of HDF mean "+
					"different things; as the product's guide says, give --packing cf for stored*scale+offset, "+
					"--packing hdf4 for (stored-offset)*scale or --packing divide for (stored-offset)/scale, "+
					"or keep the stored numbers with --packing raw", v.Name, written.Scale, written.Offset)
			}
		}
	}
	return nil
}
