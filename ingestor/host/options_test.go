package host

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/firecube/firecube/ingestor"
)

type testOptions struct {
	Level   int               `option:"level" default:"3"`
	Fast    bool              `option:"fast"`
	Mode    string            `option:"mode" choices:"exact|rough"`
	Names   []string          `option:"names"`
	Chunks  map[string]int    `option:"chunks"`
	Limit   ingestor.ByteSize `option:"memory_limit"`
	Wait    time.Duration     `option:"wait"`
	Ratio   *float64          `option:"ratio"`
	PIN     int               `option:"pin" secret:"true"`
	Ignored string
}

func TestOptionsAreTheSameTypedOrStructured(t *testing.T) {
	want := testOptions{Level: 3, Fast: true, Mode: "rough", Names: []string{"a", "7"}, Chunks: map[string]int{"time": 16}, Limit: 512e6, Wait: 90 * time.Second, Ratio: new(0.5)}
	for _, values := range []map[string]any{
		{"fast": "Yes", "mode": "ROUGH", "names": "a, 7", "chunks": `{"time": 16}`, "memory_limit": "512MB", "wait": "1m30s", "ratio": " 0.5"},
		{"fast": true, "mode": "rough", "names": []any{"a", 7}, "chunks": map[string]any{"time": 16}, "memory_limit": 512000000, "wait": 90, "ratio": 0.5},
	} {
		var got testOptions
		if err := DecodeOptions("test", values, &got); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%v: %v %s", values, err, cmp.Diff(want, got))
		}
	}
}

func TestBadOptionsNameTheWayOut(t *testing.T) {
	for setting, want := range map[string]string{
		"levle=1":          "'levle' is not a setting of 'test'; did you mean 'level'?",
		"memory=1GB":       "did you mean 'memory_limit'?",
		"level=1.5":        "level=1.5: want a whole number",
		"mode=other":       "want one of exact, rough",
		"chunks={time:16}": "want JSON",
		`chunks={"a":1}x`:  "want JSON",
		"pin=hunter2":      "pin: not a valid int",
	} {
		key, value, _ := strings.Cut(setting, "=")
		if err := DecodeOptions("test", map[string]any{key: value}, &testOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", setting, err, want)
		}
	}
}

func FuzzOptions(f *testing.F) {
	f.Add(`["a", 1]`)
	f.Add(`{"time": 16}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, option := range DescribeOptions(&testOptions{}) {
			if err := DecodeOptions("test", map[string]any{option.Name: text}, &testOptions{}); err != nil && !strings.HasPrefix(err.Error(), option.Name) {
				t.Errorf("%v does not name %s", err, option.Name)
			}
		}
	})
}
