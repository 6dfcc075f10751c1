package cube_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/config"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/pipeline"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/memory"
)

// scattered is a product whose input names one of these files.
type scattered struct{ shelf }

var scatteredFiles = shelf{
	scene("west", 32, 720_000, 1), scene("east", 33, 281_000, 2), scene("again", 32, 722_000, 3),
	orbit("evening", 179.2, 22), orbit("midnight", 179.5, 23.5), orbit("morning", 179.7, 25),
}

func init() {
	ingestor.Register(ingestor.Plugin{
		Name: "scattered", Kind: ingestor.KindProduct, New: func() any { return &scattered{scatteredFiles} },
	})
}

func (s *scattered) Discover(ctx ingestor.Context, inputs []string) ([]ingestor.Item, error) {
	all, err := s.shelf.Discover(ctx, inputs)
	return slices.DeleteFunc(all, func(item ingestor.Item) bool { return !slices.Contains(inputs, item.Name) }), err
}

// scene is 4 by 4 pixels of 1 km near the border of two UTM zones.
func scene(name string, zone int, west, hour float64) file {
	system := geo.FromEPSG(32600 + zone)
	xAttrs, yAttrs := system.AxisAttrs()
	var values []float32
	for i := range 16 {
		values = append(values, float32(100*hour)+float32(i))
	}
	return newFile(name, hours(hour), system.Variable("crs"),
		variable("x", "x=4", xAttrs, west, west+1000, west+2000, west+3000),
		variable("y", "y=4", yAttrs, 5_400_000.0, 5_399_000, 5_398_000, 5_397_000),
		variable("v", "time=1 y=4 x=4", attrs{"grid_mapping": "crs"}, values...))
}

// orbit is 8 pixels across the date line, a quarter of an hour apart.
func orbit(name string, west, hour float64) file {
	var lons, lats, times, values []float64
	for i := range 8 {
		lons, lats = append(lons, west+0.2*float64(i)), append(lats, 0.1+0.1*float64(i))
		times, values = append(times, hour+float64(i)/4), append(values, hour*float64(i))
	}
	return newFile(name, variable("lon", "n=8", attrs{"units": "degrees_east"}, lons...),
		variable("lat", "n=8", attrs{"units": "degrees_north"}, lats...),
		variable("time", "n=8", attrs{"units": "hours since 1970-01-01"}, times...), variable("v", "n=8", nil, values...))
}

func regridded(store storage.Store, given options, names ...string) error {
	input := pipeline.Input{Step: pipeline.Step{Name: "scattered", Params: given}, Paths: names}
	r, err := pipeline.Build(pipeline.Spec{Input: input}, &config.Config{})
	if err == nil {
		err = host.DecodeOptions("test", resume, &r.Options)
	}
	if r.Store = store; err == nil {
		_, err = engine.Ingest(context.Background(), r)
	}
	return err
}

func TestAMosaicAndABinnedDayOutlastAnyOrderAndAnyCrash(t *testing.T) {
	for name, c := range map[string]struct {
		given options
		names []string
	}{
		"mosaic": {
			options{"grid_crs": "EPSG:3035", "grid_resolution": 1000, "bbox": "11.95,48.65,12.15,48.75", "combine": "first"},
			[]string{"west", "east", "again"},
		},
		"binned day": {
			options{"grid_resolution": 0.5, "bbox": "179,0,-178,1", "combine": "mean"},
			[]string{"evening", "midnight", "morning"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			given, together, base := merged(c.given, options{"time_bin": "1d"}), memory.New(), memory.New()
			must(t, regridded(together, given, c.names...))
			want := open(t, together).byTime()
			check := func(store storage.Store, after string) {
				t.Helper()
				got := open(t, store).byTime()
				for what := range want {
					if !sameValues(got[what], want[what]) {
						t.Fatalf("after %s, %s is %v and not %v", after, what, got[what], want[what])
					}
				}
			}
			if len(want) == 0 {
				t.Fatal("the cube is empty")
			}
			// The late item needs neither the other files nor the options.
			must(t, regridded(base, given, c.names[1:]...))
			undisturbed := base.Clone()
			counter := faulty.Wrap(undisturbed, faulty.Plan{})
			must(t, regridded(counter, nil, c.names[0]))
			check(undisturbed, "a late item")
			for plan := range counter.Sweep(faulty.Crash) {
				store := base.Clone()
				disturbed := faulty.Wrap(store, plan)
				_ = regridded(disturbed, nil, c.names[0]) // a crash after the commit may go unnoticed
				must(t, regridded(store, nil, c.names[0]))
				check(store, fmt.Sprint(disturbed.Struck()))
			}
		})
	}
}
