package meaning

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/view"
)

// Openable respells what xarray would misread, or what would keep it from opening the
// whole cube. The values mean under the result what they meant before.
func Openable(form view.Form, attrs ingestor.Attrs) ingestor.Attrs {
	attrs = cf.Respell(form.Type, attrs)
	set := func(name string, value any) {
		attrs = maps.Clone(attrs)
		attrs[name] = value
		if value == nil {
			delete(attrs, name)
		}
	}
	if attrs["_Encoding"] != nil { // xarray would decode the text a second time
		set("_Encoding", nil)
	}
	for _, name := range []string{"coordinates", "bounds"} { // xarray takes them for text
		switch value := attrs[name].(type) {
		case nil, string:
		case []string:
			set(name, strings.Join(value, " "))
		default:
			set(name+"_in_source", value)
			set(name, nil)
		}
	}
	units := attrs.Text("units")
	switch {
	case !SaysSince(units):
	case !form.IsTime() || !HasPlainUnits(form.Units) || attrs[undecodedName] != nil:
		set("units", since.ReplaceAllString(units, "after")) // xarray passes over this synonym from UDUNITS
	case !plainUnits.MatchString(units):
		set("units", form.Units.String())
	}
	if form.IsTime() && attrs["calendar"] != nil {
		known := []string{"gregorian", "365_day", "366_day", string(form.Units.Calendar)}
		if !slices.Contains(known, strings.ToLower(attrs.Text("calendar"))) {
			set("calendar", string(form.Units.Calendar))
		}
	}
	return attrs
}

// SaysSince reports whether units have the word by which xarray knows times, in any case.
func SaysSince(units string) bool { return since.MatchString(units) }

var since = regexp.MustCompile(`(?i)since`)

// undecodedName is the attribute of times that are not all ones that xarray can decode.
const undecodedName = "time_decoding"

// LeftAsNumbers returns attributes under which xarray does not take the values for times.
func LeftAsNumbers(form view.Form, attrs ingestor.Attrs) ingestor.Attrs {
	attrs = maps.Clone(attrs)
	attrs[undecodedName] = "left as numbers, because some times are missing or out of range"
	return Openable(form, attrs)
}

// plainUnits matches the spellings that pandas and cftime both read, and read alike.
var plainUnits = regexp.MustCompile(`^(day|hour|minute|(milli|micro|nano)?second)s since \d{4}-\d\d?-\d\d?` +
	`([ T]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?( ?(Z|UTC|\+00:?00))?)?$`)

// HasPlainUnits reports whether xarray can decode times in some spelling of these units.
func HasPlainUnits(units cf.Units) bool {
	const lastYear = 9999
	year := units.Calendar.Date(units.Epoch).Year
	lacksYearZero := units.Calendar == cf.Standard || units.Calendar == cf.Julian
	if year < 0 || year == 0 && lacksYearZero || year > lastYear {
		return false
	}
	switch units.Step {
	case cf.Day, time.Hour, time.Minute, time.Second, time.Millisecond, time.Microsecond:
		return true
	case time.Nanosecond: // cftime lacks them
		return units.Calendar.Compatible(cf.Standard) && view.FitsNumPy(units.Epoch)
	case 30 * cf.Day:
		return units.Calendar == cf.Day360
	case 365 * cf.Day:
		return units.Calendar == cf.NoLeap
	}
	return false
}
