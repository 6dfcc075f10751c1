package flex

import (
	"math"
	"reflect"
	"testing"
)

var sample = map[string]any{
	"numbers": []any{int64(-3), uint64(math.MaxUint64), 0.5},
	"nested":  map[string]any{"": nil, "é": true, "empty": map[string]any{}},
	"text":    "a\x00b", "blob": []byte{1}, "none": []any{},
}

func TestValuesSurviveARoundTrip(t *testing.T) {
	data, err := Encode(sample)
	if got, _ := Decode(data); err != nil || !reflect.DeepEqual(got, any(sample)) {
		t.Errorf("got %v (%v)", got, err)
	}
}

func FuzzDecode(f *testing.F) {
	data, _ := Encode(sample)
	f.Add(data)
	f.Add([]byte{3, 1, 2, 3, 4, 4, 4, 6, 40, 1})
	f.Fuzz(func(t *testing.T, data []byte) {
		if value, err := Decode(data); err == nil {
			if _, err := Encode(value); err != nil {
				t.Error(err)
			}
		}
	})
}
