package geo

import (
	"math"
	"testing"
)

func TestObliqueProjectionsAgreeWithProj(t *testing.T) {
	for text, point := range map[string][4]float64{
		"+proj=stere +lat_0=56 +lon_0=10.5666 +lat_ts=56 +ellps=WGS84":                                         {3, 60, -422114.801, 469381.013},
		"+proj=aeqd +lat_0=52.35 +lon_0=19.09W +ellps=WGS84":                                                   {-27, 57, -480215.256, 544461.768},
		"+proj=aeqd +lat_0=52.35 +lon_0=19.09 +ellps=sphere":                                                   {11, 47, -613205.230, -561384.392},
		"+proj=somerc +lat_0=46.9524055555556 +lon_0=7.43958333333333 +x_0=2600000 +y_0=1200000 +ellps=bessel": {12.4, 49.3, 2960803.716, 1472503.314},
	} {
		system, _ := Parse(text)
		projection, err := system.Projection()
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if x, y := projection.Forward(point[0], point[1]); !(math.Hypot(x-point[2], y-point[3]) < 0.005) {
			t.Errorf("%s: got %.3f, %.3f", text, x, y)
		}
	}
}
