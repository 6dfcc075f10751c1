package storage

import (
	"fmt"
	"net/url"
	"strings"
)

// RunsFolder is where drivers keep what belongs to unfinished writes. List leaves it out.
const RunsFolder = ".firecube/tmp"

// RunKey returns the key of a run's own place in RunsFolder.
func RunKey(run string) string { return RunsFolder + "/" + url.QueryEscape(run) + ".run" }

// CheckKey refuses a key that is not in the form that Store describes, and so
// could name something outside the store.
func CheckKey(key string) error {
	for element := range strings.SplitSeq(key, "/") {
		if element == "" || element == "." || element == ".." {
			return fmt.Errorf("%q is not a valid storage key", key)
		}
	}
	return nil
}

// Prefix returns what the keys below a folder begin with.
func Prefix(folder string) (string, error) {
	folder = strings.TrimSuffix(folder, "/")
	if folder == "" {
		return "", nil
	}
	return folder + "/", CheckKey(folder)
}
