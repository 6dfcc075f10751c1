package external_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor/external"
)

func script(t *testing.T, folder, name, body string) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(folder, "firecube-plugin-"+name), []byte("#!/bin/sh\n"+body+"\n"), 0o700))
}

func TestExcludedPluginIsNeverStarted(t *testing.T) {
	for _, test := range []struct{ enabled, whitelist, blacklist, blame string }{
		{"false", "", "", "FIRECUBE_PLUGINS_ENABLED"},
		{"flase", "", "", "want true or false"},
		{"", "other", "", "FIRECUBE_PLUGINS_WHITELIST"},
		{"", "spy", "other, Spy", "FIRECUBE_PLUGINS_BLACKLIST"},
	} {
		folder := install(t)
		script(t, folder, "spy", `echo > "$0.started"`)
		t.Setenv("FIRECUBE_PLUGINS_ENABLED", test.enabled)
		t.Setenv("FIRECUBE_PLUGINS_WHITELIST", test.whitelist)
		t.Setenv("FIRECUBE_PLUGINS_BLACKLIST", test.blacklist)
		_, err := external.Resolve("spy")
		wantError(t, err, test.blame)
		if _, err := os.Stat(filepath.Join(folder, "firecube-plugin-spy.started")); err == nil {
			t.Errorf("%+v: it was started", test)
		}
		_, err = external.Resolve("netcdf")
		check(t, err)
	}
}

func TestWorkingDirectoryIsNotSearched(t *testing.T) {
	t.Chdir(install(t, "rows"))
	t.Setenv("FIRECUBE_PLUGIN_PATH", ".")
	t.Setenv("PATH", ":.")
	_, err := external.Resolve("rows")
	wantError(t, err, "there is no plugin 'rows'")
}

func TestBrokenPluginIsReportedWithTheWayToDisableIt(t *testing.T) {
	folder := install(t, "confused", "unregistered")
	script(t, folder, "silent", "echo usage: silent FILE; exit 2")
	script(t, folder, "newer", "echo firecube-plugin-protocol 99")
	script(t, folder, "noisy", "echo firecube-plugin-protocol 1; echo this is no frame at all")
	for name, cause := range map[string]string{
		"confused": "lacks the methods of its kind", "unregistered": "does not register",
		"silent": "usage: silent FILE", "newer": "speaks protocol 99", "noisy": "no frame",
	} {
		_, err := external.Resolve(name)
		wantError(t, err, "plugin '"+name+"'", cause, "FIRECUBE_PLUGINS_BLACKLIST="+name)
	}
}

func TestDuplicateNameIsAnError(t *testing.T) {
	first := install(t, "rows", "tiles", "netcdf")
	second := install(t, "tiles")
	script(t, second, "rows", "")
	t.Setenv("PATH", first)
	all, err := external.Discover()
	check(t, err)
	var clashes []string
	for _, found := range all {
		if err := found.Clash(all); err != nil {
			clashes = append(clashes, found.Name)
		}
	}
	same(t, []string{"netcdf", "rows", "rows"}, clashes) // both "tiles" are one file
	_, err = external.Resolve("rows")
	wantError(t, err, "two plugins are named 'rows'", first, second)
}

func TestDescriptionIsCachedUntilThePluginChanges(t *testing.T) {
	folder := install(t)
	self, err := os.Executable()
	check(t, err)
	for i, padding := range []string{"", " # changed"} {
		script(t, folder, "rows", `echo started >> "${0%/*}/starts"; exec `+self+padding)
		for range 2 {
			all, err := external.Discover()
			check(t, err)
			plugin, err := all[0].Describe()
			check(t, err)
			same(t, "A fixture", plugin.Summary)
		}
		starts, err := os.ReadFile(filepath.Join(folder, "starts"))
		check(t, err)
		same(t, i+1, strings.Count(string(starts), "started"))
	}
}
