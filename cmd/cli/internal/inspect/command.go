package inspect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/cmd/cli/internal/shell"
	"github.com/firecube/firecube/ingestor/telemetry"
	"github.com/firecube/firecube/storage/drivers"
)

func (s Source) command(r *Report) string {
	target := "cube.zarr"
	if r.Columns != nil {
		target = "table.parquet"
	}
	if strings.HasSuffix(strings.TrimRight(s.Location, "/"), target) {
		target = "new-" + target
	}
	words := []string{"firecube", "ingest", s.Product, "-i", shown(s.Location), "-t", target}
	for _, key := range slices.Sorted(maps.Keys(s.Options)) {
		words = append(words, "--option", telemetry.Mask(fmt.Sprint(key, "=", s.Options[key])))
	}
	for i, word := range words {
		words[i] = shell.Quote(word)
	}
	return strings.Join(words, " ")
}

// shown is a location as it was typed, but for a URL's credentials and query.
func shown(location string) string {
	if parsed, err := drivers.Parse(location); err == nil && parsed.IsURL() {
		return parsed.URI()
	}
	return location
}
