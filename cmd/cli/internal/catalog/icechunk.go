package catalog

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/storage/drivers"
)

// Repository says how the Icechunk library reaches one. It never holds a credential.
type Repository struct {
	// Storage names the library's function, such as s3_storage, and Arguments are that function's.
	Storage   string
	Arguments map[string]any
}

// RepositoryAt describes the repository at a location. config is for one on S3.
func RepositoryAt(location drivers.Location, config drivers.Config) Repository {
	arguments := object{"bucket": location.Bucket, "prefix": location.Path, "from_env": true}
	switch {
	case location.Type == drivers.Local:
		return Repository{"local_filesystem_storage", object{"path": location.Path}}
	case location.IsURL():
		return Repository{"http_storage", object{"base_url": location.URI()}}
	case location.Type == "azblob":
		delete(arguments, "bucket")
		arguments["container"], arguments["account"] = location.Bucket, os.Getenv("AZURE_STORAGE_ACCOUNT")
		return Repository{"azure_storage", arguments}
	}
	if config.Anonymous {
		delete(arguments, "from_env")
		arguments["anonymous"] = true
	}
	if location.Type == "gs" {
		return Repository{"gcs_storage", arguments}
	}
	if config.Region != "" {
		arguments["region"] = config.Region
	}
	if endpoint, given := StorageOptions(config)["endpoint_url"].(string); given {
		arguments["endpoint_url"] = endpoint
		arguments["force_path_style"] = config.PathStyle == nil || *config.PathStyle
		if address, err := url.Parse(endpoint); err == nil && address.Scheme == "http" {
			arguments["allow_http"] = true
		}
	}
	return Repository{"s3_storage", arguments}
}

// Python returns the lines that open a group of the repository with xarray. They allow
// virtual chunks to be read below some prefixes.
func (r Repository) Python(group string, prefixes []string) []string {
	var arguments []string
	for _, name := range slices.Sorted(maps.Keys(r.Arguments)) {
		arguments = append(arguments, name+"="+pythonValue(r.Arguments[name]))
	}
	opening := "session.store, consolidated=False"
	if group != "" {
		opening += ", group=" + pythonValue(group)
	}
	return []string{
		"import icechunk, xarray",
		fmt.Sprintf("storage = icechunk.%s(%s)", r.Storage, strings.Join(arguments, ", ")),
		fmt.Sprintf(`session = icechunk.Repository.open(storage%s).readonly_session("main")`, authorization(prefixes)),
		fmt.Sprintf("cube = xarray.open_zarr(%s)", opening),
	}
}

// authorization is the argument that lets the library read below some prefixes, with the environment's credentials.
func authorization(prefixes []string) string {
	if len(prefixes) == 0 {
		return ""
	}
	var entries []string
	for _, prefix := range prefixes {
		credentials := "None"
		if strings.HasPrefix(prefix, "az://") { // only Azure has no default
			credentials = "icechunk.azure_from_env_credentials()"
		}
		entries = append(entries, pythonValue(prefix)+": "+credentials)
	}
	return ", authorize_virtual_chunk_access=icechunk.containers_credentials({" + strings.Join(entries, ", ") + "})"
}

// pythonValue spells a text or a truth value. Python reads the escapes with which Go quotes text.
func pythonValue(value any) string {
	switch value {
	case true:
		return "True"
	case false:
		return "False"
	}
	return strconv.Quote(fmt.Sprint(value))
}

// intakeArguments are those of Intake's IcechunkRepo, whose url is the name of the library's function.
func (r Repository) intakeArguments() object {
	options := maps.Clone(r.Arguments)
	for name, value := range options {
		if text, isText := value.(string); isText {
			options[name] = argument(text)
		}
	}
	return object{"url": r.Storage, "storage_options": options, "ref": "main"}
}
