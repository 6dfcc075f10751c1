package meaning

import (
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/view"
)

// Openable respells what would keep xarray from opening the whole cube: a calendar
// by a name that is not CF's, and units with the word "since" and no date.
func Openable(form view.Form, attrs ingestor.Attrs) ingestor.Attrs {
	name, spelling := "units", withoutSince(attrs.Text("units"))
	if form.IsTime() {
		name, spelling = "calendar", attrs.Text("calendar")
		if !slices.Contains([]string{"", "gregorian", "365_day", "366_day", string(form.Units.Calendar)}, strings.ToLower(spelling)) {
			spelling = string(form.Units.Calendar)
		}
	}
	if spelling != attrs.Text(name) {
		attrs = maps.Clone(attrs)
		attrs[name] = spelling
	}
	return attrs
}

// withoutSince uses the UDUNITS synonym, which xarray passes over, in units such as "minutes since simulation start".
func withoutSince(units string) string {
	if strings.Contains(units, "since") {
		if _, err := cf.ParseUnits(units, string(cf.AllLeap)); err != nil {
			return strings.ReplaceAll(units, "since", "after")
		}
	}
	return units
}
