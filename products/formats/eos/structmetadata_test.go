package eos

import (
	"fmt"
	"testing"
)

const twoStructures = `GROUP=SwathStructure
	GROUP=SWATH_1
		SwathName="Orbit"
	END_GROUP=SWATH_1
END_GROUP=SwathStructure
GROUP=GridStructure
	GROUP=GRID_1
		GridName="Day Night"
		XDim=2
		YDim=2
		UpperLeftPointMtrs=(-10030000.000000,50000000.000000)
		LowerRightMtrs=(-8030000.000000,49000000.000000)
		Projection=HE5_GCTP_GEO
		GROUP=DataField
			OBJECT=DataField_1
				DataFieldName="light"
				DimList=("Band","YDim","XDim")
			END_OBJECT=DataField_1
		END_GROUP=DataField
	END_GROUP=GRID_1
END_GROUP=GridStructure
END
`

func TestStructMetadataGivesTheGrids(t *testing.T) {
	grids := Parse(twoStructures)
	grid := grids[1]
	got := fmt.Sprint(
		len(grids),
		grid.system().EPSG,
		grid.FieldDims,
		grid.centres(0, 2),
		grid.centres(1, 2),
		grid.centres(1, 3),
	)
	if want := "2 4326 map[light:[Band YDim XDim]] [-10 -9] [49.75 49.25] []"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzStructMetadata(f *testing.F) {
	f.Add(twoStructures)
	f.Fuzz(func(t *testing.T, text string) {
		for _, grid := range Parse(text) {
			if values := grid.centres(0, 2); len(values) != 0 && len(values) != 2 {
				t.Errorf("got %v in %s", values, grid.system().WKT())
			}
		}
	})
}
