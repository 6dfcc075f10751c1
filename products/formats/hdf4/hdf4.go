// Package hdf4 reads the scientific datasets of an HDF4 file, with their dimensions and attributes, and the tables
// in which HDF-EOS keeps small fields. It follows the HDF Specification and Developer's Guide, version 4.2.
// It applies no packing, and knows nothing of what grids and swaths mean.
package hdf4

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// File is what an HDF4 file holds. Text has the type rawdata.Char, and names need not be unique.
type File struct {
	Attrs ingestor.Attrs
	// Variables are the scientific datasets, with the scales of their dimensions, and then the structures' tables.
	// A scale comes before any dataset of its name.
	Variables  []*ingestor.Variable
	Structures []Structure
}

// Structure is a grid or a swath of HDF-EOS.
type Structure struct {
	Name  string
	Attrs ingestor.Attrs
	// Fields are among the file's variables.
	Fields []*ingestor.Variable
}

// Open reads a file's metadata.
func Open(source rawdata.File) (*File, error) {
	f, err := openFile(source)
	if err != nil {
		return nil, err
	}
	r := reader{file: f, groups: map[int]group{}, byGroup: map[int]*ingestor.Variable{}}
	var refs []int
	for _, k := range f.order {
		if k.tag != tagGroup {
			continue
		}
		if r.groups[k.ref], err = f.group(k.ref); err != nil {
			return nil, err
		}
		refs = append(refs, k.ref)
	}
	top := slices.IndexFunc(refs, func(ref int) bool { return r.groups[ref].class == "CDF0.0" })
	if top < 0 {
		return nil, f.whyNoDatasets()
	}
	if err := r.readDatasets(r.groups[refs[top]]); err != nil {
		return nil, err
	}
	for _, ref := range refs {
		if g := r.groups[ref]; g.class == "GRID" || g.class == "SWATH" {
			if err := r.readStructure(g); err != nil {
				return nil, fmt.Errorf("%s %s: %w", strings.ToLower(g.class), g.name, err)
			}
		}
	}
	return &r.found, nil
}

func (f *file) whyNoDatasets() error {
	if slices.ContainsFunc(f.order, func(k key) bool { return k.tag == tagDataGroup }) {
		return errors.New("its datasets are in the form of HDF 3.2 or older; rewrite it with `hrepack -i IN -o OUT`")
	}
	return errors.New("it has no scientific datasets, and HDF4's raster images and plain tables are not supported")
}

type reader struct {
	*file
	found  File
	groups map[int]group
	// byGroup has the datasets by the numeric data groups with which structures refer to them.
	byGroup map[int]*ingestor.Variable
}

func (r *reader) readDatasets(top group) (err error) {
	if r.found.Attrs, _, err = r.attributes(top, numberType{}); err != nil {
		return err
	}
	scales := scales{}
	for _, ref := range top.refs(tagGroup) {
		g, exists := r.groups[ref]
		if !exists {
			return corrupt("Vgroup %d is missing", ref)
		}
		if g.class != "Var0.0" {
			continue
		}
		v, err := r.dataset(g)
		if err != nil {
			return fmt.Errorf("dataset %s: %w", g.name, err)
		}
		if isScale, err := r.isScale(v, g); err != nil {
			return err
		} else if isScale {
			scales[v.Name] = v
		}
		if v.Data == nil {
			continue
		}
		r.found.Variables = append(r.found.Variables, v)
		for _, ref := range g.refs(tagDataGroup) {
			r.byGroup[ref] = v
		}
	}
	r.found.Variables = scales.settleNamesakes(r.found.Variables)
	return nil
}

// readStructure reads the groups of a grid or a swath, which hold its fields and its attributes.
func (r *reader) readStructure(top group) error {
	s := Structure{Name: top.name, Attrs: ingestor.Attrs{}}
	for _, ref := range top.refs(tagGroup) {
		g := r.groups[ref]
		if err := r.spend(int64(len(g.members))); err != nil {
			return err
		}
		attrs, _, err := r.attributes(g, numberType{})
		if err != nil {
			return err
		}
		maps.Copy(s.Attrs, attrs)
		for _, member := range g.members {
			if member.tag == tagDataGroup && r.byGroup[member.ref] != nil {
				s.Fields = append(s.Fields, r.byGroup[member.ref])
				delete(r.byGroup, member.ref)
			}
			if member.tag != tagTable || !strings.HasSuffix(g.name, " Fields") {
				continue
			}
			t, err := r.table(member.ref)
			if err != nil {
				return err
			}
			v := r.tableVariable(t)
			s.Fields = append(s.Fields, v)
			r.found.Variables = append(r.found.Variables, v)
		}
	}
	r.found.Structures = append(r.found.Structures, s)
	return nil
}
