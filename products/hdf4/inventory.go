package hdf4

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// inventory is the CoreMetadata of a granule from NASA's Earth Observing System. Other files have an empty one.
type inventory string

// joinedAttribute returns a text that is split over the attributes NAME.0, NAME.1 and so on, in either case.
func joinedAttribute(attrs ingestor.Attrs, name string) string {
	var text strings.Builder
	for part := 0; ; part++ {
		key := name + "." + strconv.Itoa(part)
		piece := cmp.Or(attrs.Text(key), attrs.Text(strings.ToLower(key)))
		if piece == "" {
			return text.String()
		}
		text.WriteString(piece)
	}
}

func inventoryOf(attrs ingestor.Attrs) inventory {
	return inventory(joinedAttribute(attrs, "CoreMetadata"))
}

// value returns the value of the first object of that name, or "".
func (i inventory) value(object string) string {
	isInside := false
	for line := range strings.Lines(string(i)) {
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case key == "OBJECT":
			isInside = value == object
		case key == "VALUE" && isInside:
			return strings.Trim(value, `"`)
		}
	}
	return ""
}

var modisName = regexp.MustCompile(`^M[OYC]D(\d\d|ATML2)`)

// modisProduct returns the number of a MODIS product, such as "13" for MYD13Q1, or "" for any other.
func (i inventory) modisProduct() string {
	if parts := modisName.FindStringSubmatch(i.value("SHORTNAME")); parts != nil {
		return parts[1]
	}
	return ""
}

// addTime dates a dataset that has no time coordinate by the start of its granule.
func (i inventory) addTime(root *ingestor.Dataset) {
	date, clock := i.value("RANGEBEGINNINGDATE"), i.value("RANGEBEGINNINGTIME")
	start, err := cf.Standard.Parse(strings.TrimSpace(date + " " + clock))
	if err != nil {
		return
	}
	for _, group := range root.Walk("") {
		if slices.ContainsFunc(group.Variables, standsForTime) {
			return
		}
	}
	units := cf.Units{Step: time.Second, Epoch: start, Calendar: cf.Standard}
	attrs := ingestor.Attrs{"standard_name": "time", "units": units.String()}
	root.Variables = append(root.Variables, ingestor.NewVariable("time", nil, nil, []int64{0}, attrs))
	root.Time = "time"
}

func standsForTime(v *ingestor.Variable) bool {
	return v.Name == "time" || slices.Contains(v.Dims, "time") || cf.IsCoordinate(v) && cf.IsTime(v)
}
