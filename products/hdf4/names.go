package hdf4

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/netcdf4"
	"github.com/firecube/firecube/products/formats/rawdata"
)

var gridDimNames = map[string]string{"XDim": "x", "YDim": "y"}

// nameDimensions gives a group's dimensions short names, each for one length. Unnamed ones of one length become one,
// as they do in an HDF5 file. A scale is renamed with its dimension.
func nameDimensions(group *ingestor.Dataset, suffix string) {
	hasScale := map[string]bool{}
	for _, v := range group.Variables {
		if cf.IsCoordinate(v) {
			hasScale[v.Name] = true
		}
	}
	lengths := dimLengths{}
	for _, v := range group.Variables {
		isScale := cf.IsCoordinate(v)
		for d, dim := range v.Dims {
			stem := plainName(strings.TrimSuffix(dim, suffix))
			isUnnamed := dim == "" || strings.HasPrefix(dim, "fakeDim") && !hasScale[dim]
			switch {
			case isUnnamed && v.Type == rawdata.Char && d == len(v.Dims)-1:
				stem = "characters" // a name of its own, so that it counts nothing else
			case isUnnamed:
				stem = ""
			case suffix != "" && gridDimNames[stem] != "":
				isScale = isScale || len(v.Dims) == 1 && v.Name == stem
				stem = gridDimNames[stem]
			}
			v.Dims[d] = lengths.claim(stem, v.Shape[d], v.Dims[:d])
		}
		if isScale {
			v.Name = v.Dims[0]
		}
	}
}

// dimLengths has the length of each name that a group's dimensions have been given.
type dimLengths map[string]int

// claim returns the first name from a stem that is not taken, and stands for no other length.
// The stem of an unnamed dimension is empty.
func (lengths dimLengths) claim(stem string, length int, taken []string) string {
	for count := 0; ; count++ {
		name := stem
		if stem == "" {
			name = netcdf4.Phony(count)
		} else if count > 0 {
			name = fmt.Sprint(stem, "_", count+1)
		}
		if other, isUsed := lengths[name]; (!isUsed || other == length) && !slices.Contains(taken, name) {
			lengths[name] = length
			return name
		}
	}
}

// nameVariables makes the names of a group's variables unique, as NAME, NAME_2 and so on.
func nameVariables(group *ingestor.Dataset) {
	lastNumbers := map[string]int{}
	for _, v := range group.Variables {
		stem := plainName(v.Name)
		v.Name = stem
		for lastNumbers[v.Name] > 0 {
			lastNumbers[stem]++
			v.Name = fmt.Sprint(stem, "_", lastNumbers[stem])
		}
		lastNumbers[v.Name] = 1
	}
}

// plainName returns a name that is no path.
func plainName(name string) string { return cmp.Or(strings.ReplaceAll(name, "/", "_"), "unnamed") }
