package grib

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor/cf"

	gribfile "github.com/firecube/firecube/products/formats/grib"
)

func TestTheFirstPeriodIsInBothSeriesWithNoOtherFileAtHand(t *testing.T) {
	contents, err := run(t, nil, samples+"buckets/f1.grib2")
	if err != nil {
		t.Fatal(err)
	}
	const dims = "[time step latitude longitude]"
	if got := parameters(contents[0]); got != "tp"+dims+" tp_1h"+dims {
		t.Errorf("got %s", got)
	}
}

func TestAGridHasOneGroupInAnyOrder(t *testing.T) {
	west, east := samples+"forecast/model.t00z.f000", samples+"mended/thousandths.grib"
	together, err := run(t, nil, west, east)
	if err != nil {
		t.Fatal(err)
	}
	for i, path := range []string{west, east} {
		alone, err := run(t, map[string]any{"groups": "grid"}, path)
		if err != nil {
			t.Fatal(err)
		}
		got, want := parameters(alone[0]), parameters(together[i])
		if got != want || !strings.HasPrefix(got, "regular_ll_13x9_") {
			t.Errorf("%s is in %s alone, and in %s beside another grid", path, got, want)
		}
	}
	if parameters(together[0]) == parameters(together[1]) {
		t.Error("two grids share a group")
	}
}

func TestALaterFieldNeverRenamesOrSharesAVariable(t *testing.T) {
	for option, files := range map[string][2]string{
		"groups=grid":       {"forecast/model.t00z.f000", "mended/thousandths.grib"},
		"suffixes=ensemble": {"mended/member.grib", "edition1.grib"},
	} {
		first, later := samples+files[0], samples+files[1]
		product := new(Product)
		if _, err := resume(t, product, nil, nil, first); err != nil {
			t.Fatal(err)
		}
		memory, _ := product.Memory()
		_, err := resume(t, new(Product), memory, nil, later)
		if !strings.Contains(fmt.Sprint(err), "`--"+strings.Replace(option, "=", " ", 1)+"`") {
			t.Fatalf("got %v, want advice on %s", err, option)
		}
		filter := advisedFilter(t, err)
		if kept, err := resume(t, new(Product), memory, filter, first, later); len(kept) != 1 {
			t.Errorf("%v keeps %d files (%v)", filter, len(kept), err)
		}
		name, choice, _ := strings.Cut(option, "=")
		if _, err := resume(t, new(Product), memory, map[string]any{name: choice}, later); err == nil {
			t.Errorf("%s changed a stored cube", option)
		}
	}
}

func TestWindsInTwoFramesAreRefused(t *testing.T) {
	earth, grid := samples+"winds/0.grib2", samples+"winds/1.grib2"
	_, err := run(t, map[string]any{"filter": "level=850"}, earth, grid)
	advice := advisedFilter(t, err)
	if advice["filter"] != "level=850,frame!=grid" {
		t.Errorf("the advice %v does not keep the user's filter", advice)
	}
	contents, err := run(t, advice, earth, grid)
	const dims = "[time step isobaricInhPa y x]"
	if err != nil || parameters(contents[0]) != "t"+dims+" u"+dims || parameters(contents[1]) != "t"+dims {
		t.Errorf("with the advised filter: %v", err)
	}

	product := new(Product)
	if _, err := resume(t, product, nil, nil, grid); err != nil {
		t.Fatal(err)
	}
	memory, _ := product.Memory()
	if _, err := resume(t, new(Product), memory, nil, earth); !strings.Contains(fmt.Sprint(err),
		"u is relative to the earth") {
		t.Errorf("a later run: got %v", err)
	}
}

func TestListsOfLabels(t *testing.T) {
	var (
		steps   Steps
		members Members
		levels  Levels
	)
	err := errors.Join(steps.UnmarshalText([]byte("0-6/3,30m")), members.UnmarshalText([]byte("[3, 0-1]")),
		levels.UnmarshalText([]byte("850,500,sigma:0.1-0.3/0.1,0.995")))
	got := fmt.Sprint(steps.growth().room, members.growth().room,
		levels.growth(gribfile.LevelKind{Name: pressure}).room, levels.growth(gribfile.LevelKind{Name: "sigma"}).room)
	if want := "[0 1800 10800 21600] [0 1 3] [500 850] [0.1 0.2 0.3 0.995]"; err != nil || got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
	for _, bad := range []string{"surface:0", "5-1", "1-2/0", "0-1000000", "NaN"} {
		if levels.UnmarshalText([]byte(bad)) == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

func FuzzLists(f *testing.F) {
	for _, seed := range []string{"0-48/3,54,30m", "500,hybrid:1-137", "[0, 1]", "2562047-2562047/2562047"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var steps Steps
		if steps.UnmarshalText(text) == nil && (len(steps) > cf.MaxListed || !slices.IsSorted(steps)) {
			t.Errorf("%q gives %d steps, or ones that do not rise", text, len(steps))
		}
		var levels Levels
		if levels.UnmarshalText(text) == nil && !slices.IsSorted(levels.growth(gribfile.LevelKind{Name: pressure}).room) {
			t.Errorf("%q gives levels that do not rise", text)
		}
	})
}

func FuzzFilter(f *testing.F) {
	f.Add("typeOfLevel=isobaricInhPa,level=500/850,shortName!=w")
	f.Add(`{"shortName": ["2t", "2d"], "step": 6}`)
	field := &gribfile.Field{Parameter: new(gribfile.Parameter), Grid: new(gribfile.Grid)}
	f.Fuzz(func(t *testing.T, text string) {
		var filter Filter
		if filter.UnmarshalText([]byte(text)) != nil || !filter.keeps(field) {
			return
		}
		for i := range filter.conditions {
			opposite := filter.conditions[i]
			opposite.negated = !opposite.negated
			if (Filter{[]condition{opposite}}).keeps(field) {
				t.Errorf("a condition of %q and its opposite both hold", text)
			}
		}
	})
}
