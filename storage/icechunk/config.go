package icechunk

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/firecube/firecube/storage/icechunk/internal/flex"
)

// Container tells readers how to reach the files of the virtual chunks below a prefix. It holds no credentials.
type Container struct {
	// Prefix is a location that ends in a slash.
	Prefix string `json:"prefix"`
	// The rest is for S3. Endpoint is empty for Amazon's.
	Endpoint  string `json:"endpoint,omitempty"`
	Region    string `json:"region,omitempty"`
	PathStyle bool   `json:"path_style,omitempty"`
	Anonymous bool   `json:"anonymous,omitempty"`
}

type object = map[string]any

// entry returns the container as the library's configuration spells it.
func (c Container) entry() (object, error) {
	address, err := url.Parse(c.Prefix)
	if err != nil || !strings.HasSuffix(c.Prefix, "/") {
		return nil, fmt.Errorf("%q is not the URL of a folder", c.Prefix)
	}
	var store object
	switch address.Scheme {
	case "file":
		store = object{"local_file_system": address.Path}
	case "s3":
		store = c.s3Store()
	case "gs", "gcs":
		store = object{"gcs": object{}}
	case "az", "azure", "abfs":
		store = object{"azure": object{"account": os.Getenv("AZURE_STORAGE_ACCOUNT")}}
	case "http", "https":
		store = object{"http": object{}}
	default:
		return nil, fmt.Errorf("Icechunk cannot read virtual chunks from %s", c.Prefix) //nolint:staticcheck // a name
	}
	return object{"name": nil, "url_prefix": c.Prefix, "store": store}, nil
}

func (c Container) s3Store() object {
	options := object{
		"region": nil, "endpoint_url": nil, "network_stream_timeout_seconds": nil, "requester_pays": false,
		"anonymous": c.Anonymous, "force_path_style": c.PathStyle,
		"allow_http": strings.HasPrefix(c.Endpoint, "http://"),
	}
	if c.Region != "" {
		options["region"] = c.Region
	}
	if c.Endpoint == "" {
		return object{"s3": options}
	}
	options["endpoint_url"] = c.Endpoint
	return object{"s3_compatible": options}
}

// settings is what a commit needs of the repository's configuration. It adds to that, and replaces nothing.
type settings struct {
	// splits are stored so that the library cuts an array's manifests as we do.
	splits map[string]split
	// containers holds, for each folder of a virtual chunk, the container to add if none covers it.
	containers map[string]Container
}

func settingsFor(changes *Changes) (settings, error) {
	s := settings{splits: map[string]split{}, containers: map[string]Container{}}
	for _, edits := range changes.edits {
		for _, change := range edits {
			location := change.Ref.Location
			folder := location[:strings.LastIndexByte(location, '/')+1]
			_, known := s.containers[folder]
			if known || location == "" || strings.HasPrefix(location, relativeScheme) {
				continue
			}
			container := Container{Prefix: folder}
			for _, offered := range changes.Containers {
				if strings.HasPrefix(folder, offered.Prefix) {
					container = offered
				}
			}
			if _, err := container.entry(); err != nil {
				return s, err
			}
			s.containers[folder] = container
		}
	}
	return s, nil
}

const containersKey = "virtual_chunk_containers"

func (info *repoInfo) decodeConfig() (object, error) {
	if len(info.config) == 0 {
		return object{}, nil
	}
	value, err := flex.Decode(info.config)
	config, isObject := value.(object)
	if err != nil || !isObject {
		return nil, fmt.Errorf("its configuration cannot be read, so %w; "+
			"save it again with the Icechunk library", ErrDamaged)
	}
	return config, nil
}

// section returns the object under a key, which it adds if that is absent or null.
func section(parent object, key string) object {
	child, exists := parent[key].(object)
	if !exists {
		child = object{}
		parent[key] = child
	}
	return child
}

// addTo puts into the configuration what it lacks.
func (s settings) addTo(info *repoInfo) (changed bool, err error) {
	config, err := info.decodeConfig()
	if err != nil {
		return false, err
	}
	lacksContainers, lacksSplits := s.addContainers(config), s.addSplits(config)
	// A commit can do without its splits, so those alone give way to a configuration that must not change.
	refusal := info.allow(configuring)
	if !lacksContainers && (!lacksSplits || refusal != nil) {
		return false, nil
	}
	if refusal != nil {
		return false, refusal
	}
	info.config, err = flex.Encode(config)
	return true, err
}

func (s settings) addContainers(config object) (added bool) {
	for _, folder := range slices.Sorted(maps.Keys(s.containers)) {
		if !slices.ContainsFunc(containersOf(config), func(known namedPrefix) bool { return known.covers(folder) }) {
			container := s.containers[folder]
			section(config, containersKey)[container.Prefix], _ = container.entry() // settingsFor has checked it
			added = true
		}
	}
	return added
}

// namedPrefix is what reading needs of a container.
type namedPrefix struct{ name, prefix string }

func (p namedPrefix) covers(location string) bool {
	return p.prefix != "" && strings.HasPrefix(location, p.prefix)
}

func containersOf(config object) (containers []namedPrefix) {
	entries, _ := config[containersKey].(object)
	for _, entry := range entries {
		fields, _ := entry.(object)
		name, _ := fields["name"].(string)
		prefix, _ := fields["url_prefix"].(string)
		containers = append(containers, namedPrefix{name, prefix})
	}
	return containers
}

// addSplits adds rules at the end, where a user's own take precedence.
func (s settings) addSplits(config object) (added bool) {
	splitting := section(section(config, "manifest"), "splitting")
	rules, _ := splitting["split_sizes"].([]any)
	known := map[string]bool{}
	for _, rule := range rules {
		if parts, _ := rule.([]any); len(parts) > 0 {
			condition, _ := parts[0].(object)
			match, _ := condition["path_matches"].(object)
			pattern, _ := match["regex"].(string)
			known[pattern] = true
		}
	}
	for _, path := range slices.Sorted(maps.Keys(s.splits)) {
		pattern := "^/" + regexp.QuoteMeta(path) + "$"
		if known[pattern] {
			continue
		}
		size := object{"condition": object{"Axis": s.splits[path].axis}, "num_chunks": int(s.splits[path].size)}
		rules = append(rules, []any{object{"path_matches": object{"regex": pattern}}, []any{size}})
		splitting["split_sizes"], added = rules, true
	}
	return added
}
