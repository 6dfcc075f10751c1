package external

import (
	"cmp"
	"debug/buildinfo"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

const (
	pathVariable      = "FIRECUBE_PLUGIN_PATH"
	enabledVariable   = "FIRECUBE_PLUGINS_ENABLED"
	whitelistVariable = "FIRECUBE_PLUGINS_WHITELIST"
	blacklistVariable = "FIRECUBE_PLUGINS_BLACKLIST"

	executablePrefix = "firecube-plugin-"
)

// Found is an installed plugin, known without starting or importing it.
type Found struct {
	Name string `json:"name"`
	// Program is the executable, or the Python interpreter.
	Program string `json:"program"`
	// EntryPoint is set for a Python plugin.
	EntryPoint string `json:"entry_point,omitempty"`
	Package    string `json:"package,omitempty"`
	Version    string `json:"version,omitempty"`
	// Excluded names the variable that keeps the plugin from being used.
	Excluded string `json:"-"`
}

// Source says where the plugin is.
func (f Found) Source() string {
	if f.EntryPoint == "" {
		return f.Program
	}
	return fmt.Sprintf("%s of the Python package %s %s", f.EntryPoint, f.Package, f.Version)
}

func (f Found) command() (command *exec.Cmd, cleanUp func(), err error) {
	if f.EntryPoint != "" {
		return pythonCommand(f)
	}
	return exec.Command(f.Program), func() {}, nil
}

// Discover lists the installed plugins by name, the excluded ones and duplicates too.
func Discover() ([]Found, error) {
	if on, err := enabled(); !on {
		slog.Info("skipped the discovery of plugins", "excluded_by", enabledVariable)
		return nil, err
	}
	all := append(findExecutables(), findEntryPoints()...)
	slices.SortStableFunc(all, func(a, b Found) int { return cmp.Compare(a.Name, b.Name) })
	var usable []string
	for i, found := range all {
		if all[i].Excluded = exclusion(found.Name); all[i].Excluded != "" {
			slog.Info("skipped a plugin", "name", found.Name, "excluded_by", all[i].Excluded)
		} else {
			usable = append(usable, found.Name)
		}
		slog.Debug("the plugin's origin",
			"name", found.Name, "package", found.Package, "version", found.Version, "source", found.Source())
	}
	if len(usable) > 0 {
		slog.Info("found plugins", "names", strings.Join(usable, ", "))
	}
	return all, nil
}

// Clash returns an error if another plugin, imported or among all, has f's name.
func (f Found) Clash(all []Found) error {
	if f.Excluded != "" {
		return nil
	}
	if _, taken := ingestor.Lookup(f.Name); taken {
		return fmt.Errorf("two plugins are named '%s': a built-in one and %s; rename that, or disable it with %s=%s",
			f.Name, f.Source(), blacklistVariable, f.Name)
	}
	for _, other := range all {
		if other.Name == f.Name && other != f {
			return fmt.Errorf("two plugins are named '%s': %s and %s; remove or rename one",
				f.Name, f.Source(), other.Source())
		}
	}
	return nil
}

// Resolve returns the plugin of that name. Only for one that is not imported does it look further.
func Resolve(name string) (ingestor.Plugin, error) {
	if plugin, imported := ingestor.Lookup(name); imported {
		return plugin, nil
	}
	found, err := Find(name)
	if err != nil {
		return ingestor.Plugin{}, err
	}
	return found.Load()
}

// Find returns the one installed plugin of that name, unless it is excluded.
func Find(name string) (Found, error) {
	all, err := Discover()
	if err != nil {
		return Found{}, err
	}
	var names []string
	for _, found := range all {
		if found.Name == name {
			return found, errors.Join(found.checkIncluded(), found.Clash(all))
		}
		names = append(names, found.Name)
	}
	if on, _ := enabled(); !on {
		return Found{}, fmt.Errorf("there is no built-in plugin '%s', and %s turns the others off",
			name, enabledVariable)
	}
	for _, plugin := range ingestor.Plugins() {
		names = append(names, plugin.Name)
	}
	return Found{}, fmt.Errorf("there is no plugin '%s'%s (`firecube plugins list` shows them all)",
		name, ingestor.DidYouMean(name, names))
}

func (f Found) checkIncluded() error {
	if f.Excluded != "" {
		return fmt.Errorf("plugin '%s' is installed, but excluded by %s", f.Name, f.Excluded)
	}
	return nil
}

func enabled() (bool, error) {
	text := cmp.Or(os.Getenv(enabledVariable), "true")
	on, err := host.ParseBool(text)
	if err != nil {
		return false, fmt.Errorf("%s=%s: %w", enabledVariable, text, err)
	}
	return on, nil
}

func exclusion(name string) string {
	names := func(variable string) []string {
		return strings.Fields(strings.ReplaceAll(strings.ToLower(os.Getenv(variable)), ",", " "))
	}
	name = strings.ToLower(name)
	if slices.Contains(names(blacklistVariable), name) {
		return blacklistVariable
	}
	if allowed := names(whitelistVariable); len(allowed) > 0 && !slices.Contains(allowed, name) {
		return whitelistVariable
	}
	return ""
}

// searchPath drops relative entries, with which the working directory would decide what runs.
func searchPath(variable string) []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv(variable)), func(folder string) bool {
		if variable == pathVariable && folder != "" && !filepath.IsAbs(folder) {
			slog.Warn("ignored a relative folder in "+pathVariable+"; give its absolute path", "folder", folder)
		}
		return !filepath.IsAbs(folder)
	})
}

func findExecutables() []Found {
	var all []Found
	for _, folder := range append(searchPath(pathVariable), searchPath("PATH")...) {
		entries, _ := os.ReadDir(folder) // a PATH often names folders that are not there
		for _, entry := range entries {
			name, isPlugin := strings.CutPrefix(entry.Name(), executablePrefix)
			if !isPlugin {
				continue
			}
			if runtime.GOOS == "windows" {
				name = strings.TrimSuffix(name, filepath.Ext(name))
			}
			program, err := exec.LookPath(filepath.Join(folder, entry.Name()))
			isSame := func(seen Found) bool { return seen.Name == name && sameFile(seen.Program, program) }
			if err != nil {
				slog.Warn("skipped a plugin that is not executable", "path", filepath.Join(folder, entry.Name()))
			} else if !slices.ContainsFunc(all, isSame) {
				all = append(all, executable(name, program))
			}
		}
	}
	return all
}

func executable(name, program string) Found {
	found := Found{Name: name, Program: program}
	if info, err := buildinfo.ReadFile(program); err == nil {
		found.Package, found.Version = info.Main.Path, info.Main.Version
	}
	return found
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
