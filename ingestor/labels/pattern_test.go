package labels

import (
	"errors"
	"math/rand/v2"
	"path"
	"strings"
	"testing"
	"time"
)

func labelsIn(pattern, uri string) (string, error) {
	o := Options{PathPattern: pattern}
	if err := o.Validate(); err != nil {
		return "", err
	}
	labels, err := o.ofURI(uri)
	return keyOf(labels), err
}

func TestAPatternLabelsTheEndOfAPath(t *testing.T) {
	const landsat = "file:///l8/LC08_L2SP_008059_20191201_20200825_02_T1_SR_B4.TIF"
	for _, c := range []struct{ pattern, uri, want string }{
		{"{experiment}/{member}/Amon/**/*.nc", "s3://b/ssp/r1/Amon/tas/gn/x.nc", "experiment=ssp/member=r1"},
		{"{experiment}/{member}/Amon/**/*.nc", "file:///ssp/r1/Amon/x.nc", "experiment=ssp/member=r1"},
		{"*_{time:%Y%m%d}_????????_02_T1_{variable}.TIF", landsat, "variable=SR_B4/time=2019-12-01T00:00:00"},
		{"{time:%Y/%m/%d}/{site}.csv", "file:///2024/02/29/a.csv", "site=a/time=2024-02-29T00:00:00"},
		{"{time:%Y}/*/x_{time:%m%d*_%H}.nc", "file:///2024/a/x_0229b_06.nc", "time=2024-02-29T06:00:00"},
		{"{time:%Y-%m-%d}.nc", "file:///2024-12-5.nc", "time=2024-12-05T00:00:00"},
		{"m{member:int}_{level:float}.nc", "file:///m01_-0.50.nc", "member=1/level=-0.5"},
		{"{model}_{member:r*}.nc", "file:///EC_Earth_r1.nc", "model=EC_Earth/member=r1"},
		{"{member}/*.nc", "file:///all.zip!/r1/x.nc", "member=r1"},
		{"{member}.zip/*.nc", "file:///r1.zip!/x.nc", "member=r1"},
		{"{member}/*.nc", "file:///r1/x.nc.gz!/x.nc", "member=r1"},
		{"{member}/*.nc.gz", "file:///all.tar!/r1/x.nc.gz!/x.nc", "member=r1"},
		{"{site}/*.csv", "https://host/New%20York/x.csv#0123", "site=New York"},
		{"{site}/[!a]?.csv", "file:///100% #1/bé.csv", "site=100% #1"},
		{`\{{site}\}.zarr/`, "file:///{a}.zarr", "site=a"},
		{"/data/{member}/**", "file:///data/r1/data/r2/x.nc", "member=r1"},
	} {
		if got, err := labelsIn(c.pattern, c.uri); err != nil || strings.TrimSuffix(got, "Z") != c.want {
			t.Errorf("%s in %s: got %q, %v; want %q", c.pattern, c.uri, got, err, c.want)
		}
	}
}

func TestBadPatternsAndPathsAreRefused(t *testing.T) {
	for _, c := range []struct{ pattern, uri, want string }{
		{"{a}_{b}.nc", "file:///x_y_z.nc", "two ways, with a=x b=y_z and with a=x_y b=z"},
		{"{a}/**/*.nc", "file:///p/q/x.nc", "two ways"},
		{"*_{time:%Y%m%d}_*", "file:///a_20191201_20200825_b", "two ways"},
		{"ember/*.nc", "file:///member/x.nc", "does not match"},
		{"{a}.nc", "file:///.nc", "does not match"},
		{"{a:int}.nc", "file:///ctl.nc", "does not match"},
		{"{time:%Y%m%d}.nc", "file:///20230229.nc", "does not match"},
		{"{time:%Y}/{time:%m%d}.nc", "file:///2023/0229.nc", "is no date"},
		{"{a:int}.nc", "file:///99999999999999999999.nc", "too large"},
		{"{a}.nc", "file:///\xff.nc", "not UTF-8"},
		{"{a}/{a}", "", "twice"},
		{"{time:%Y}/{time:%Y%m}", "", "%Y twice"},
		{"{time}", "", "needs a format"},
		{"{time:%m%d}", "", "no year"},
		{"{day:%Y}", "", "only the field time"},
		{"{a:integer}", "", "want int, float or a glob"},
		{"*.{nc,nc4}", "", "is no field"},
		{"{a", "", "no partner"},
		{"[a", "", "does not start a class"},
	} {
		if _, err := labelsIn(c.pattern, c.uri); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s in %s: got %v; want %q", c.pattern, c.uri, err, c.want)
		}
	}
}

func TestMatchingDoesNotTakeExponentialTime(t *testing.T) {
	pattern := strings.Repeat("**/*a*/", 20) + "{x}a{y}" + strings.Repeat("*a", 40) + "b"
	uri := "file://" + strings.Repeat("/aaaa", 60) + strings.Repeat("a", 200)
	start := time.Now()
	if _, err := labelsIn(pattern, uri); !errors.Is(err, errNoMatch) || time.Since(start) > 10*time.Second {
		t.Errorf("got %v after %s", err, time.Since(start))
	}
}

func TestAPatternWithNoFieldsMatchesAsPackagePathDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(parts ...string) (text string) {
		for range 1 + random.IntN(5) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	for range 5000 {
		glob, name := "x"+draw("a", "b", "*", "?", "[ab]", "[^a]"), "x"+draw("a", "b", "é")
		want, _ := path.Match(glob, name)
		if _, err := labelsIn(glob, "file:///folder/"+name); (err == nil) != want {
			t.Fatalf("%s in %s: got %v, want a match to be %v", glob, name, err, want)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add("{experiment}/{member:r*}/**/*_{time:%Y%m*%d}_[0-9]?{n:int}.nc", "s3://b/a/r1/x.zip!/y_202401_02_1a5.nc")
	f.Add(`\{{variable}\}/{time:%s%z}{x:float}`, "https://h/%7Ba%7D/1700000000Z1.5")
	f.Fuzz(func(t *testing.T, text, uri string) {
		p, err := parsePattern(text)
		if err != nil || len(uri) > 200 || len(text) > 200 {
			return
		}
		texts, err := p.matchURI(uri)
		if err != nil {
			return
		}
		if len(texts) != len(p.fields) {
			t.Fatalf("%d texts for %d fields", len(texts), len(p.fields))
		}
		_, _ = p.labelsOf(texts) // it must not panic
	})
}

func BenchmarkMatch(b *testing.B) {
	p, _ := parsePattern("{model}/{experiment}/{member}/Amon/**/*.nc")
	const uri = "file:///data/CMIP6/CMIP/MPI-M/MPI-ESM1-2-LR/historical/r1i1p1f1/Amon/tas/gn/v20190710/" +
		"tas_Amon_MPI-ESM1-2-LR_historical_r1i1p1f1_gn_185001-186912.nc"
	for b.Loop() {
		if _, err := p.matchURI(uri); err != nil {
			b.Fatal(err)
		}
	}
}

func FuzzDimsFrom(f *testing.F) {
	f.Add("filename:*_{member:int}.nc", "tas_12.nc")
	f.Add("filename:%Y%m%d", "run_20240131.nc")
	f.Fuzz(func(t *testing.T, from, name string) {
		o := Options{DimsFrom: map[string]string{"member": from}}
		if o.Validate() != nil || o.sources[0].kind != fromFilename || len(name) > 255 {
			return
		}
		if own, err := o.sources[0].ofName(name); err == nil && (own.name != "member" || own.value == nil) {
			t.Errorf("%s finds %v in %q", from, own, name)
		}
	})
}
