package audit

import "testing"

func TestAdviceNamesTheArchiveOfAMember(t *testing.T) {
	got := AdviseRestoring([]string{"file:///a.zip!/x.nc", "file:///a.zip!/y.nc", "file:///b.nc"})
	want := "ingest these again, in one run with --force-reingest --pipeline-batch-size 100000: file:///a.zip, file:///b.nc"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
