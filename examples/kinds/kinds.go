// Package kinds has a small plugin of each kind. Importing it registers them.
package kinds

import "github.com/firecube/firecube/ingestor"

func init() {
	for _, plugin := range []ingestor.Plugin{
		{Name: "credited", Kind: ingestor.KindProduct, Summary: "NetCDF files, credited to an institution",
			Extensions: []string{".nc"}, New: func() any { return new(Credited) }},
		{Name: "checksums", Kind: ingestor.KindProduct, Summary: "Any files, into lists of their SHA-256 sums",
			New: func() any { return new(Checksums) }},
		{Name: "split", Kind: ingestor.KindTransform, Summary: "Makes a dataset of each named variable",
			New: func() any { return new(Split) }},
		{Name: "ndjson", Kind: ingestor.KindWriter, Summary: "Writes each item's rows to a file of JSON lines",
			New: func() any { return new(NDJSON) }},
		{Name: "status", Kind: ingestor.KindMonitor, Summary: "Keeps the outcome of the last run in a file",
			New: func() any { return new(Status) }},
		{Name: "min_size", Kind: ingestor.KindHook, Summary: "Passes over files that are too small to be whole",
			New: func() any { return new(MinSize) }},
		{Name: "orbit", Kind: ingestor.KindMarkType, Summary: "The last number in an item's name",
			New: func() any { return new(Orbit) }},
		{Name: "mark_folder", Kind: ingestor.KindMarkStore, Summary: "Keeps each product's mark in a file named after it",
			New: func() any { return new(MarkFolder) }},
	} {
		ingestor.Register(plugin)
	}
}
