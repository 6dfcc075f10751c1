package cube_test

import (
	"testing"

	"github.com/firecube/firecube/ingestor/engine/contract"
)

func TestAChangedTileLeavesNoValuesInAnOverlap(t *testing.T) {
	blank := float32(nan)
	union := options{"grid_bounds": "union"}
	for name, makeTile := range map[string]func(name string, x float64, values ...float32) file{
		"along time": func(name string, x float64, values ...float32) file { return tile(name, 0, x, 0, values...) },
		"with no time": func(name string, x float64, values ...float32) file {
			return newFile(name, variable("y", "y=2", attrs{"axis": "Y"}, 0.0, 1), variable("x", "x=2", attrs{"axis": "X"}, x, x+1),
				variable("v", "y=2 x=2", nil, values...))
		},
	} {
		t.Run(name, func(t *testing.T) {
			west, east := makeTile("a", 0, 1, 2, 3, blank), makeTile("b", 1, blank, 6, 7, 8)
			store := filled(t, union, west, east)
			must(t, ingest(store, force, west))

			corrected := makeTile("a", 0, 9, blank, 3, blank)
			refused(t, ingest(store, force, corrected), "cannot be told from those of b", "--force-reingest")
			refused(t, ingest(store, merged(resume, options{"on_overlap": "replace"}), corrected), "cannot be told")
			open(t, store).expect(t, values{"v": {1, 2, 6, 3, 7, 8}})
			must(t, ingest(store, merged(force, options{"pipeline_batch_size": 1}), corrected, east))
			open(t, store).expect(t, values{"v": {9, nan, 6, 3, 7, 8}})

			must(t, ingest(store, force, makeTile("a", 0, 1, 2, 3, 4)))
			open(t, store).expect(t, values{"v": {1, 2, 6, 3, 4, 8}})

			must(t, ingest(store, merged(force, options{"on_overlap": "keep"}), makeTile("a", 0, 9, 5, 3, blank)))
			open(t, store).expect(t, values{"v": {9, 5, 6, 3, 4, 8}})
		})
	}
}

func TestOverlappingTilesAreDeletedOnlyTogether(t *testing.T) {
	blank := float32(nan)
	west, east := tile("a", 0, 0, 0, 1, 2, 3, blank), tile("b", 0, 1, 0, blank, 6, 7, 8)
	store := filled(t, options{"grid_bounds": "union"}, west, east)
	refused(t, deleteSpan(store, contract.Deletion{URIs: map[string]bool{west.URI: true}}), "a overlaps b")
	must(t, deleteSpan(store, contract.Deletion{From: hour(0), To: hour(0)}))
	must(t, ingest(store, resume, east))
	open(t, store).expect(t, values{"v": {nan, nan, 6, nan, 7, 8}})
}
