package grib

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// example is what a variable's name and attributes take from the first of its fields.
type example struct {
	Parameter         gribfile.Parameter
	Edition           int
	Code              []int
	StepType, Variant string
	InEnsemble        bool
	GridRelative      bool
}

func exampleOf(f *gribfile.Field) example {
	return example{*f.Parameter, f.Edition, f.Code, f.StepType, f.Variant, f.InEnsemble, f.Grid.GridRelative}
}

func (e example) key() seriesKey {
	id := strconv.Itoa(e.Parameter.ID)
	if e.Parameter.ID == 0 { // WMO gives some parameters the same name
		id = strings.ReplaceAll(strings.Trim(fmt.Sprint(e.Code), "[]"), " ", "_")
	}
	return seriesKey{e.Parameter.Name, id, e.StepType, e.Variant, e.InEnsemble}
}

// attrs describes the variable of such fields. vertical holds the coefficients of its levels.
func (e example) attrs(grid *gribfile.Grid, kind string, vertical []float64) ingestor.Attrs {
	parameter := e.Parameter
	attrs := ingestor.Attrs{
		"long_name": parameter.LongName, "GRIB_shortName": parameter.ShortName,
		"GRIB_typeOfLevel": kind, "GRIB_stepType": e.StepType, "GRIB_gridType": grid.Kind,
	}
	for i, key := range codeKeys[e.Edition] {
		attrs["GRIB_"+key] = e.Code[i]
	}
	texts := map[string]string{
		"units": parameter.Units, "standard_name": parameter.StandardName, "GRIB_variant": e.Variant,
	}
	for key, text := range texts {
		if text != "" {
			attrs[key] = text
		}
	}
	if parameter.ID != 0 {
		attrs["GRIB_paramId"] = parameter.ID
	}
	if e.GridRelative {
		attrs["GRIB_uvRelativeToGrid"] = 1
	}
	// The cube compares this where no coordinate would show that the points have moved.
	attrs["GRIB_grid"] = grid.Kind
	if !grid.HasPositions() || vertical != nil {
		attrs["GRIB_grid"] = grid.Kind + " " + fingerprint(grid.Definition, vertical)
	}
	if !grid.IsList() {
		attrs["grid_mapping"] = gridMapping
	}
	return attrs
}

// codeKeys name the parts of a field's Code, by edition.
var codeKeys = [...][]string{
	1: {"table2Version", "indicatorOfParameter"},
	2: {"discipline", "parameterCategory", "parameterNumber"},
}
