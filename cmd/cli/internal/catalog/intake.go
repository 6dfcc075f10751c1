// Package catalog describes a product for Intake and for STAC.
package catalog

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/firecube/firecube/cmd/cli/internal/inspect"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/templates/table"
)

type object = map[string]any

// Entry is what a catalogue says beyond the product itself.
type Entry struct {
	ID string
	// URL is where clients find the product. StorageOptions is what fsspec needs to get there, never a credential.
	URL            string
	StorageOptions map[string]any
	// Repository is set for an Icechunk cube.
	Repository *Repository
}

// StorageOptions tells s3fs of the service. The keys are left for each client to bring.
func StorageOptions(config drivers.Config) map[string]any {
	options := object{}
	if endpoint := config.Endpoint; endpoint != "" {
		if !strings.Contains(endpoint, "://") {
			endpoint = "https://" + endpoint
		}
		if parsed, err := url.Parse(endpoint); err == nil {
			options["endpoint_url"] = (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path}).String()
		}
	}
	if config.Region != "" {
		options["client_kwargs"] = object{"region_name": config.Region}
	}
	if config.Anonymous {
		options["anon"] = true
	}
	return options
}

// forDeltalake spells the options of s3fs as deltalake takes them.
func forDeltalake(s3fs map[string]any) map[string]any {
	options := object{}
	if endpoint, given := s3fs["endpoint_url"].(string); given {
		options["aws_endpoint_url"] = endpoint
		if strings.HasPrefix(endpoint, "http://") {
			options["aws_allow_http"] = "true"
		}
	}
	if client, given := s3fs["client_kwargs"].(object); given {
		options["aws_region"] = client["region_name"]
	}
	if s3fs["anon"] == true {
		options["aws_skip_signature"] = "true"
	}
	return options
}

// dataGroups returns the paths of a cube's groups that hold data, or the root's if none does.
func dataGroups(report *inspect.Report) (paths []string) {
	for _, v := range report.Variables {
		if !v.Auxiliary && (len(paths) == 0 || paths[len(paths)-1] != v.Group.Path) {
			paths = append(paths, v.Group.Path)
		}
	}
	if len(paths) == 0 {
		return []string{""}
	}
	return paths
}

func description(report *inspect.Report) string {
	attrs := report.Attrs
	plain := fmt.Sprintf("The %s %s", report.Kind, report.Name)
	return cmp.Or(attrs["summary"], attrs["description"], attrs["title"], plain)
}

// Intake returns a catalogue of version 2, which needs no Intake plugin.
// It has one entry for a table, or one for each group of a cube.
func Intake(report *inspect.Report, entry Entry) ([]byte, error) {
	datatype, reader, output := "Zarr", "XArrayDatasetReader", "xarray:Dataset"
	if report.Kind == "table" {
		datatype, reader, output = "Parquet", "PandasParquet", "pandas:DataFrame"
	}
	if report.Format == table.DeltaFormat {
		datatype, reader, output = "DeltalakeTable", "DeltaReader", "deltalake:DeltaTable"
		entry.StorageOptions = forDeltalake(entry.StorageOptions)
	}
	aliases, data, entries := object{}, object{}, object{}
	for i, group := range dataGroups(report) {
		arguments := object{"url": argument(entry.URL)}
		if strings.Contains(entry.URL, "*") && datatype == "Zarr" { // alone it would be a glob
			arguments["url"] = []string{argument(entry.URL)}
		}
		if len(entry.StorageOptions) > 0 {
			arguments["storage_options"] = entry.StorageOptions
		}
		if entry.Repository != nil {
			datatype, arguments = "IcechunkRepo", entry.Repository.intakeArguments()
		}
		if group != "" {
			arguments["root"] = argument("/" + group)
		}
		// Entries refer to data by a key that no user's text is part of.
		name, key := path.Join(entry.ID, group), fmt.Sprintf("firecube-data-%d", i)
		aliases[name] = name
		data[key] = object{
			"datatype": "intake.readers.datatypes:" + datatype, "kwargs": arguments,
			"metadata": object{}, "user_parameters": object{},
		}
		entries[name] = object{
			"reader": "intake.readers.readers:" + reader, "kwargs": object{"data": "{data(" + key + ")}"},
			"output_instance": output, "metadata": metadata(report, group), "user_parameters": object{},
		}
	}
	return yaml.Marshal(object{
		"version": 2, "metadata": object{"description": description(report)},
		"aliases": aliases, "data": data, "entries": entries, "user_parameters": object{},
	})
}

func metadata(report *inspect.Report, group string) object {
	names := []string{}
	for _, v := range report.Variables {
		if v.Group.Path == group && !v.Auxiliary {
			names = append(names, inert(v.Source.Name))
		}
	}
	for _, column := range report.Columns {
		names = append(names, inert(column.Name))
	}
	return object{"description": inert(description(report)), "variables": names}
}

// argument escapes text for str.format, through which Intake passes arguments.
func argument(text string) string {
	return inert(strings.NewReplacer("{", "{{", "}", "}}").Replace(text))
}

// inert keeps Intake from taking text for a reference to other data, which it has no escape for.
func inert(text string) string {
	if strings.HasPrefix(strings.TrimPrefix(text, "{"), "data(") {
		return " " + text
	}
	return text
}
