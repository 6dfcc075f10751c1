package hdf4

import (
	"math"
	"slices"

	"github.com/firecube/firecube/products/hdf"
)

// rangeScale is what MODIS products multiply by for the metres to the satellite.
const rangeScale = 25

// knownRule returns what a producer means by a packing. The product is MODIS's number for it, or "".
func knownRule(p hdf.Packing, product string) hdf.Rule {
	if math.Abs(p.Scale) > 1 {
		return ruleOfLargeScale(p, product)
	}
	switch {
	case product == "09" && float32(p.Scale) == 1.0/rangeScale: // it may be meant to divide the range
		return hdf.InDoubt
	case p.Offset == 0: // nobody else divides by a small scale, and the other rules agree
		return hdf.RuleCF
	case slices.Contains([]string{"11", "21"}, product): // land surface temperature and emissivity
		return hdf.RuleCF
	case slices.Contains([]string{"04", "05", "06", "07", "08", "35", "ATML2"}, product): // the atmosphere
		return hdf.RuleHDF4
	}
	return hdf.InDoubt
}

func ruleOfLargeScale(p hdf.Packing, product string) hdf.Rule {
	switch {
	case p.Offset != 0:
		return hdf.InDoubt
	case p.IsPowerOfTen() && (product == "09" || product == "13"): // reflectances and vegetation indices
		return hdf.RuleDivide
	case p.Scale == rangeScale && slices.Contains([]string{"02", "03", "09"}, product):
		return hdf.RuleCF
	}
	return hdf.InDoubt
}
