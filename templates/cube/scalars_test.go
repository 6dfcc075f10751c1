package cube_test

import (
	"testing"

	"github.com/firecube/firecube/storage/faulty"
)

func TestAFaultWhileAScalarCoordinateIsRenamedIsResumed(t *testing.T) {
	at := func(name string, height float64) file {
		data := variable(name, "time=1", attrs{"coordinates": "height"}, 100*height)
		return newFile(name, hours(0), variable("height", "", nil, height), data)
	}
	base, wind := filled(t, nil, at("tas", 2)), at("uas", 10)
	counter := faulty.Wrap(base.Clone(), faulty.Plan{})
	must(t, ingest(counter, resume, wind))

	for plan := range counter.Sweep(faulty.Faults...) {
		store := base.Clone()
		_ = ingest(faulty.Wrap(store, plan), resume, wind) // some faults are survived
		must(t, ingest(store, resume, wind))
		cube := open(t, store)
		cube.expect(t, values{"tas": {200}, "tas_height": {2}, "uas": {1000}, "uas_height": {10}})
		if _, stays := cube.arrays["height"]; stays {
			t.Fatalf("after %+v the cube still has height", plan)
		}
	}
}
