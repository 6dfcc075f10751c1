package cf

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// verdict spells the readings of a name, with ? after a doubtful one and | between the readings of one date.
func verdict(name string) string {
	var dates []string
	for _, named := range TimesInName(name) {
		text := strings.TrimSuffix(Standard.Format(named.Time), "T00:00:00")
		if named.Doubtful {
			text += "?"
		}
		for _, other := range named.Others {
			text += "|" + strings.TrimSuffix(Standard.Format(other.Time), "T00:00:00")
		}
		dates = append(dates, text)
	}
	return strings.Join(dates, " ")
}

func TestANameIsReadWholeOrDoubted(t *testing.T) {
	for name, want := range map[string]string{
		"3B-HHR.MS.MRG.3IMERG.20240115-S123000-E125959.0750.V07B.tif": "2024-01-15T12:30:00?",
		"201404_13SED190110_201404_0x1500m_CL_1.tif":                  "2014-04-01",
		"OR_ABI-L2_G16_s20210111201238_c20210111202000.tif":           "2021-01-11T12:01:23.8?|2021-01-11T20:12:38",

		"x_2024-12-5.tif":              "2024-12-05?",
		"x_20240131_1000m.tif":         "2024-01-31?",
		"x_20240131_06.tif":            "2024-01-31T06:00:00?|2024-01-31",
		"x_2024_01_10m.tif":            "2024-01-01?|2024-01-10",
		"x_20240131T0630+0100.tif":     "2024-01-31T05:30:00?",
		"x_20240131_0600-0630.tif":     "2024-01-31T06:00:00",
		"x_2024-01-01-2024-01-31.tif":  "2024-01-01 2024-01-31",
		"hrrr.t06z.20240131.tif":       "2024-01-31T06:00:00?|2024-01-31",
		"rain_03-04-2024.tif":          "2024-04-03?|2024-03-04",
		"rain_25-04-2024.tif":          "2024-04-25",
		"rain_31Jan2024.tif":           "2024-01-31",
		"LC08_013032_20180131_B4.TIF":  "2018-01-31",
		"T18TWL_20240131_10m.tif":      "2024-01-31",
		"lcmap_tiny_cog_2019.tif":      "2019-01-01",
		"LCMAP_CU_003004_2019_V13.tif": "2019-01-01",
		"loss_2001_2020.tif":           "2001-01-01 2020-01-01",
		"sst_20240131_c20240202.tif":   "2024-01-31",
		"x_2024-01-15_6pm.tif":         "2024-01-15T18:00:00?",
		"x_20240115_1230_AM.tif":       "2024-01-15T00:30:00?",
		"x_20240115_1330_PM.tif":       "2024-01-15T13:30:00",
		"x_20240115_0600_pm25.tif":     "2024-01-15T06:00:00",
		"x_h06_20240115.tif":           "2024-01-15T06:00:00?|2024-01-15",
		"x_h00_20240115.tif":           "2024-01-15?",
		"x_06_20240115.tif":            "2024-01-15T06:00:00?|2024-01-15",
		"x_6pm_20240115.tif":           "2024-01-15T18:00:00?|2024-01-15",
		"20240115_rain_06h.tif":        "2024-01-15T06:00:00?|2024-01-15",
		"20240115_x_hour_06.tif":       "2024-01-15T06:00:00?|2024-01-15",
		"x_h18_v04_20240115.tif":       "2024-01-15",
		"x_20240115T063000.25Z.tif":    "2024-01-15T06:30:00.25?|2024-01-15T06:30:00",
		"x_20240115T063000.000Z.tif":   "2024-01-15T06:30:00",
		"x_20240115_063000_250.tif":    "2024-01-15T06:30:00.25?|2024-01-15T06:30:00",
		"x_20240115_063000250.tif":     "2024-01-15T06:30:00.25?|2024-01-15",
		"x_20240115_063000_250m.tif":   "2024-01-15T06:30:00",
		"ndvi_2024_01_dekad2.tif":      "",
		"dem_v20200101.tif":            "",
		"dem_epsg2056_2048.tif":        "",
		"dem_2000m.tif":                "",
		"ndvi_2020_summer.tif":         "",
		"ndvi_week05_2020.tif":         "",
	} {
		if got := verdict(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

// form is a way to write a time, as a layout of package time, with the finest field that it has.
type form struct {
	layout string
	unit   string
}

func generatedForm(random *rand.Rand) form {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	switch random.IntN(8) {
	case 0:
		return form{"2006", "year"}
	case 1:
		return form{pick("200601", "2006-01", "2006_01", "2006.01", "2006-1", "2006_1", "Jan2006",
			"2006_January", "01-2006", "2006m01"), "month"}
	}
	day := pick("20060102", "2006-01-02", "2006_01_02", "2006.01.02", "2006002", "2006-1-2", "2006_1_2",
		"2006.002", "200601_02",
		"2006-01_02", "02Jan2006", "2-Jan-2006", "January_02_2006", "02-01-2006", "01_02_2006", "2.1.2006",
		"02012006", "2006m01d02")
	if random.IntN(3) == 0 {
		return form{day, "day"}
	}
	clock := []form{
		{"15", "hour"}, {"1504", "minute"}, {"15:04", "minute"}, {"15-04", "minute"}, {"15.04", "minute"},
		{"15h04", "minute"},
		{"150405", "second"}, {"15:04:05", "second"}, {"15_04_05", "second"}, {"15h04m05", "second"},
	}[random.IntN(10)]
	joint := pick("T", "_", "-", ".", " ", "-S", "_T", ".t", "_at_")
	if (day == "20060102" || day == "2006002") && random.IntN(2) == 0 {
		joint = ""
	}
	return form{day + joint + clock.layout + pick("", "", "Z", "UTC"), clock.unit}
}

// write spells a time. Package time would take an underscore before a 2 for padding.
func (f form) write(t time.Time) string {
	return strings.ReplaceAll(t.Format(strings.NewReplacer("_", "~", "Z", "!").Replace(f.layout)), "~", "_")
}

func generatedName(random *rand.Rand) (string, Time) {
	f := generatedForm(random)
	fields := []int{1981 + random.IntN(50), 1 + random.IntN(12), 1 + random.IntN(28), random.IntN(24),
		random.IntN(60), random.IntN(60)}
	kept := 1 + slices.Index([]string{"year", "month", "day", "hour", "minute", "second"}, f.unit)
	copy(fields[kept:], []int{0, 1, 1, 0, 0, 0}[kept:])
	moment := time.Date(fields[0], time.Month(fields[1]), fields[2], fields[3], fields[4], fields[5], 0, time.UTC)
	prefixes := []string{"", "rain_", "MOD13Q1.", "chirps-v2.0.", "LC08_L1TP_013032_", "T18TWL_", "3B-HHR.MS.",
		"sst_1km_", "h18v04_", "s2_B04_"}
	suffixes := []string{"", "_1000m", "_0250m", "_10m", "_30m", "_5km", "_v2", "_B04", ".h18v04", "_T1",
		"_ndvi", "_0p25deg", "_500hPa", "_c20310203"}
	name := prefixes[random.IntN(len(prefixes))] + strings.ReplaceAll(f.write(moment), "!", "Z")
	return name + suffixes[random.IntN(len(suffixes))] + ".tif", FromGo(moment)
}

func TestGeneratedNamesAreRightOrRefused(t *testing.T) {
	const names = 20_000
	random := rand.New(rand.NewPCG(14, 1))
	var sure, offered, failures int
	for range names {
		name, want := generatedName(random)
		found := TimesInName(name)
		var readings []NamedTime
		for _, named := range found {
			readings = append(append(readings, named), named.Others...)
		}
		isSure := len(found) == 1 && !found[0].Doubtful
		isRight := slices.ContainsFunc(readings, func(n NamedTime) bool { return n.Time == want })
		misleads := slices.ContainsFunc(readings, func(n NamedTime) bool {
			again, _ := FindTime(name, n.Pattern)
			return again != n.Time
		})
		switch {
		case isSure && !isRight, misleads:
			if t.Errorf("%s is %s, and was read as %s", name, Standard.Format(want), verdict(name)); failures > 40 {
				t.FailNow()
			}
			failures++
		case isSure:
			sure++
		case isRight:
			offered++
		}
	}
	t.Logf("of %d names, %d were read and %d refused with the right pattern", names, sure, offered)
	if sure < names/5 || sure+offered < names*97/100 {
		t.Error("too few names were understood")
	}
}
