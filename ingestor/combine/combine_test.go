package combine

import (
	"maps"
	"testing"

	"github.com/firecube/firecube/ingestor"
)

func TestAVariableTakesItsOwnMethodBeforeThatOfTheOthers(t *testing.T) {
	var o Options
	if err := o.Combine.UnmarshalText([]byte(`{"*":"mean","tp":"sum","a/tp":"last"}`)); err != nil {
		t.Fatal(err)
	}
	for variable, want := range map[string]Method{"t2m": Mean, "b/tp": Sum, "a/tp": Last} {
		if got := o.MethodFor(variable, nil); got != want {
			t.Errorf("%s takes %q, want %q", variable, got, want)
		}
	}
	if got := o.MethodFor("quality", ingestor.Attrs{"flag_values": []int8{0, 1}}); got != Max {
		t.Errorf("flags take %q", got)
	}
}

// Methods that are accepted go into the log as text, and must come out the same.
func FuzzMethods(f *testing.F) {
	for _, text := range []string{"mean", "median", `{"*":"first","tp":"sum"}`, `{"tp":1}`, "{}", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var methods, again Methods
		if methods.UnmarshalText([]byte(text)) != nil {
			return
		}
		logged, _ := methods.MarshalText() // never fails
		if err := again.UnmarshalText(logged); err != nil || !maps.Equal(again, methods) {
			t.Fatalf("%q is logged as %q, which reads as %v (%v)", text, logged, again, err)
		}
	})
}
