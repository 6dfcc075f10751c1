package ingestor

import "testing"

func TestOnlyACloseNameIsSuggested(t *testing.T) {
	names := []string{"group", "variables", "zarr_chunk_shape", "time_step", "time", "lat", "t2m", "tp", "where"}
	for typed, want := range map[string]string{
		"varaibles": "variables", "zarr_chunks": "zarr_chunk_shape", "timestep": "time_step", "tiem": "time",
		"latitude": "lat", "T2M": "t2m", "dtype": "", "ｎｅｔｃｄｆ": "", "sp": "", "x": "", "": "",
	} {
		if got, isClose := Nearest(typed, names); got != want || isClose != (want != "") {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
	if got := DidYouMean("dtype", names); got != "" {
		t.Errorf("many names gave %q", got)
	}
	if got := DidYouMean("rain", []string{"tp", "t2m"}); got != "; the choices are 't2m', 'tp'" {
		t.Errorf("few names gave %q", got)
	}
}
