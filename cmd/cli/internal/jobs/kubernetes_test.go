package jobs

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/firecube/firecube/chunkmanager"
)

func TestEachManifestNamesANewJob(t *testing.T) {
	// A pod's host name is the Job's and an index of up to five digits, in 63 characters.
	label := regexp.MustCompile(`^[a-z][a-z0-9-]{0,55}[a-z0-9]$`)
	long := job
	long.Name = strings.Repeat("a long name ", 10)
	seen := map[string]bool{}
	for range 2 {
		var text bytes.Buffer
		var manifest struct{ Metadata struct{ Name string } }
		if err := long.Kubernetes(&text, "image", nil); err != nil {
			t.Fatal(err)
		}
		err := yaml.Unmarshal(text.Bytes(), &manifest)
		name := manifest.Metadata.Name
		if err != nil || seen[name] || !label.MatchString(name) {
			t.Errorf("got the name %q after %v, and %v", name, seen, err)
		}
		seen[name] = true
	}
}

func TestTooManyRangesFitWithALargerSlotSize(t *testing.T) {
	many := Job{Ranges: []chunkmanager.SlotRange{{Start: maxCompletions, End: maxCompletions + 1}}}
	many.SlotSize = map[string]int64{"": 1}
	if err := many.Kubernetes(io.Discard, "image", nil); err == nil || !strings.Contains(err.Error(), "--slot-size") {
		t.Errorf("got %v", err)
	}
	many.SlotSize[""] = 2
	if err := many.Kubernetes(io.Discard, "image", nil); err != nil {
		t.Error(err)
	}
}
