package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/storage/drivers"
)

// DeltaPython returns the lines that open a Delta table with deltalake. config is for one on S3.
func DeltaPython(location drivers.Location, config drivers.Config) []string {
	arguments := pythonValue(location.URI())
	switch location.Type {
	case drivers.Local:
		arguments = pythonValue(location.Path)
	case "azblob":
		arguments = pythonValue("az://" + location.Bucket + "/" + location.Path)
	case "s3":
		options := forDeltalake(StorageOptions(config))
		var entries []string
		for _, name := range slices.Sorted(maps.Keys(options)) {
			entries = append(entries, pythonValue(name)+": "+pythonValue(options[name]))
		}
		if len(entries) > 0 {
			arguments += ", storage_options={" + strings.Join(entries, ", ") + "}"
		}
	}
	return []string{"from deltalake import DeltaTable", fmt.Sprintf("table = DeltaTable(%s).to_pandas()", arguments)}
}
