package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Overview sums up the variables in a row for each set of dimensions, the commonest first.
func (r *Report) Overview() Listing {
	type family struct {
		dims  string
		names []string
	}
	var families []*family
	byDims := map[string]*family{}
	for _, v := range r.Variables {
		dims := strings.Join(v.Dims, ", ")
		switch {
		case v.Unsupported != "":
			dims = "(cannot be read)"
		case len(v.Dims) == 0:
			dims = "(none)"
		case len(v.Dims) == 1 && v.Dims[0] == v.Name[strings.LastIndex(v.Name, "/")+1:]:
			dims = "(coordinates)"
		}
		if byDims[dims] == nil {
			byDims[dims] = &family{dims: dims}
			families = append(families, byDims[dims])
		}
		byDims[dims].names = append(byDims[dims].names, v.Name)
	}
	slices.SortStableFunc(families, func(a, b *family) int { return cmp.Compare(len(b.names), len(a.names)) })
	l := Listing{Header: []string{"Count", "Dimensions", fmt.Sprintf("Variables (%d)", len(r.Variables))}}
	for _, f := range families {
		l.Rows = append(l.Rows, []string{strconv.Itoa(len(f.names)), f.dims, strings.Join(f.names, ", ")})
	}
	return l
}
