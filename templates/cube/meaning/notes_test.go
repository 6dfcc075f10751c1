package meaning

import (
	"strings"
	"testing"
)

func TestDecodingAttributesAreKnownByTheirNames(t *testing.T) {
	for want, names := range map[kind]string{
		decodes: "Slope intercept ScaleFactor SCALING_FACTOR OFFSET Scale BOA_ADD_OFFSET band_2_BOA_ADD_OFFSET gain " +
			"BOA_QUANTIFICATION_VALUE REFLECTANCE_ADD_BAND_4 reflectance_scales " +
			"_FILLVALUE NODATA_VALUE Scaling_Equation UNITS",
		describes: "long_name time_offset scale_min display_scale original_units percent_missing_data address again " +
			"GRIB_missingValue number_of_fill_values",
		handled: "scale_factor coordinates spatial:transform",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := kindOf(name); got != want {
				t.Errorf("%s is of kind %d, want %d", name, got, want)
			}
		}
	}
}
