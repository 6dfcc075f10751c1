package grib

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor/ingestortest"
)

// firstRelease returns the memory that the first release logged for the sample of that name.
func firstRelease(t *testing.T, name string) []byte {
	memory, err := os.ReadFile("testdata/first-release/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return memory
}

// parameters lists the parameters of an item, each with its dimensions.
func parameters(content *ingestortest.Content) string {
	var found []string
	for name, array := range content.Arrays {
		if array.Attrs["GRIB_shortName"] != nil {
			found = append(found, fmt.Sprint(name, array.Dims))
		}
	}
	slices.Sort(found)
	return strings.Join(found, " ")
}

// advisedFilter returns the options that an error's advice to leave something out amounts to.
func advisedFilter(t *testing.T, err error) map[string]any {
	advice := regexp.MustCompile(`--filter '(.*?)'`).FindStringSubmatch(fmt.Sprint(err))
	if advice == nil {
		t.Fatalf("got %v, want advice on a filter", err)
	}
	return map[string]any{"filter": advice[1]}
}

func TestACubeOfTheFirstReleaseKeepsWhatWasRight(t *testing.T) {
	const onMap = "[time latitude longitude]"
	for _, c := range []struct{ sample, filter, stored, anew string }{
		{"cloud", "shortName=param_0_6_1", "param_0_6_1" + onMap, "total_cloud_cover[time step latitude longitude]"},
		{
			"dust", "", "param_0_20_0_typef231000700000019ffffffffffff0000000000ffffffffff" + onMap,
			"mass_density_concentration_aerosol62001_below_2.5um[time step isobaricInhPa latitude longitude]",
		},
		{"mercator", "", "t[time values]", "t[time step isobaricInhPa y x]"},
		{"member", "", "t" + onMap, "t[time number step isobaricInhPa latitude longitude]"},
	} {
		path, memory := samples+"mended/"+c.sample+".grib", firstRelease(t, c.sample)
		for range 2 { // the second run has the memory that the first wrote
			product := new(Product)
			contents, err := resume(t, product, memory, map[string]any{"filter": c.filter}, path)
			if err != nil {
				t.Fatalf("%s: %v", c.sample, err)
			}
			_, hasMembers := contents[0].Arrays["number"]
			if got := parameters(contents[0]); got != c.stored || hasMembers {
				t.Errorf("%s: got %s, want %s and no members", c.sample, got, c.stored)
			}
			memory, _ = product.Memory()
		}
		if contents, err := run(t, nil, path); err != nil || parameters(contents[0]) != c.anew {
			t.Errorf("%s in a new cube: %v, want %s", c.sample, err, c.anew)
		}
	}
}

func TestACubeOfTheFirstReleaseKeepsTheLevelThatAMessageStates(t *testing.T) {
	path := samples + "mended/wind.grib"
	stored, err := resume(t, new(Product), firstRelease(t, "wind"), nil, path)
	if err != nil || stored[0].Arrays["u10"].Attrs["GRIB_typeOfLevel"] != "surface" {
		t.Errorf("%v, want u10 at the surface", err)
	}
	anew, err := run(t, nil, path)
	if err != nil || anew[0].Arrays["u10"].Attrs["GRIB_typeOfLevel"] != "heightAboveGround" {
		t.Errorf("in a new cube: %v, want u10 above the ground", err)
	}
}

func TestACubeOfTheFirstReleaseKeepsTheGroupsOfItsProjectedGrids(t *testing.T) {
	contents, err := resume(t, new(Product), firstRelease(t, "lamberts"), nil, samples+"mended/lamberts.grib")
	if err != nil {
		t.Fatal(err)
	}
	const want = "isobaricInhPa_lambert_13x9_9c53f88b/t[time y x] isobaricInhPa_lambert_13x9_d2a4011c/t[time y x]"
	if got := parameters(contents[0]); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestACubeOfTheFirstReleaseRefusesMoreOfWhatWasWrong(t *testing.T) {
	for sample, c := range map[string]struct{ refusal, name, units string }{
		"rate":        {"stored tpi with wrong units", "avg_tprate", "kg m**-2 s**-1"},
		"runoff":      {"stored ro with wrong units", "ro", "kg m**-2"},
		"stated_end":  {"stored tmax with wrong valid times", "tmax", "K"},
		"thousandths": {"stored t with wrong coordinates", "t", "K"},
	} {
		path, memory := samples+"mended/"+sample+".grib", firstRelease(t, sample)
		_, err := resume(t, new(Product), memory, nil, path)
		if !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s: got %v, want %q", sample, err, c.refusal)
			continue
		}
		other := samples + "winds/0.grib2"
		if contents, err := resume(t, new(Product), memory, advisedFilter(t, err), path,
			other); err != nil || len(contents) != 1 {
			t.Errorf("%s, with the advised filter: %v", sample, err)
		}

		product := new(Product)
		contents, err := resume(t, product, nil, nil, path)
		if err != nil || contents[0].Arrays[c.name].Attrs["units"] != c.units {
			t.Errorf("%s in a new cube: %v, want %s in %s", sample, err, c.name, c.units)
		}
		memory, _ = product.Memory()
		if _, err := resume(t, new(Product), memory, nil, path); err != nil {
			t.Errorf("%s: the new cube does not grow: %v", sample, err)
		}
	}
}

func TestAFieldBelongsToEverySeriesWhosePeriodItHas(t *testing.T) {
	first, second := samples+"buckets/f1.grib2", samples+"buckets/f2.grib2"
	check := func(contents []*ingestortest.Content, err error, want string) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		total, hourly := contents[0].Arrays["tp"].Values, contents[0].Arrays["tp_1h"].Values
		if got := fmt.Sprint(total[0], total[9*13], hourly[0], hourly[9*13]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	product := new(Product)
	contents, err := resume(t, product, firstRelease(t, "buckets"), nil, first, second)
	check(contents, err, "200 400 200 200")
	memory, _ := product.Memory()
	contents, err = resume(t, new(Product), memory, nil, first)
	check(contents, err, "200 NaN 200 NaN")
}

func TestAStoredVariableKeepsItsName(t *testing.T) {
	const cloud = "total_cloud_cover"
	memory := strings.NewReplacer(`"param_0_6_1"`, `"`+cloud+`"`, `"instant"`,
		`"avg"`).Replace(string(firstRelease(t, "cloud")))
	contents, err := resume(t, new(Product), []byte(memory), nil, samples+"mended/cloud.grib")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := parameters(contents[0]), cloud+"_instant[time latitude longitude]"; got != want {
		t.Errorf("beside a stored average: got %s, want %s", got, want)
	}
}
