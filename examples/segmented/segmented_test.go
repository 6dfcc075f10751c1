package segmented

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube"
)

func TestSegmentsMakeUpScansOverSeveralRuns(t *testing.T) {
	folder, store := t.TempDir(), memory.New()
	ingest := func(clock string, segment int) error {
		name := filepath.Join(folder, fmt.Sprintf("scan_20240101T%s_%d.seg", clock, segment))
		if err := os.WriteFile(name, []byte{byte(segment), 0}, 0o666); err != nil {
			return err
		}
		product := &Product{Segments: 2, Rows: 1, Columns: 1}
		template := cube.New(product)
		template.(*cube.Template).OnLate = "insert"
		_, err := engine.Ingest(t.Context(), engine.Request{Product: product, Template: template, Store: store, Inputs: []string{name}})
		return err
	}
	for _, err := range []error{ingest("0030", 2), ingest("0000", 1), ingest("0030", 1)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := ingest("0000", 3); err == nil || !strings.Contains(err.Error(), "does not lie within") {
		t.Errorf("a third segment of two gave %v", err)
	}

	h, err := zarr.LoadConsolidated(t.Context(), store)
	if err != nil {
		t.Fatal(err)
	}
	counts := h.Arrays["counts"]
	if want := []int{3, 2, 1}; !slices.Equal(counts.Shape, want) {
		t.Fatalf("the shape is %v, want %v", counts.Shape, want)
	}
	reader, err := zarr.NewReader(t.Context(), store, "counts", counts)
	if err != nil {
		t.Fatal(err)
	}
	got, want := make([]byte, 12), []byte{1, 0, 255, 255, 255, 255, 255, 255, 1, 0, 2, 0}
	if err := reader.Read(ingestor.Whole(counts.Shape), got); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the counts are %v (%v), want %v", got, err, want)
	}
}
