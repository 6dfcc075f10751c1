package cube_test

import (
	"fmt"
	"testing"

	"github.com/firecube/firecube/ingestor/computed"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/faulty"
)

// inputFile is a file of one step, as a stage hands it over.
func inputFile(t *testing.T, input computed.Input, hour float64, value float32) file {
	t.Helper()
	v := variable("source", "time=1", nil, value)
	f := newFile(fmt.Sprint(input.Name, "_", hour), hours(hour), input.Copy(v, ""))
	if input.Leads {
		f.Variables = append(f.Variables, computed.Placeholder(input.Result, v, v.Type, attrs{}))
	}
	return f
}

func TestAComputedArrayFollowsALateInputThroughAnyCrash(t *testing.T) {
	total := computed.Input{Result: "v", Name: computed.TotalInput, Leads: true, Totals: &computed.Accumulation{}}
	left := computed.Input{Result: "v", Name: computed.InputName(0), Leads: true, Expression: "a > b"}
	right := computed.Input{Result: "v", Name: computed.InputName(1), Expression: "a > b"}
	for name, c := range map[string]struct {
		stored                 []file
		late                   file
		before, after, deleted []float64
	}{
		"amounts": {
			[]file{inputFile(t, total, 0, 1), inputFile(t, total, 2, 7), inputFile(t, total, 3, 15)}, inputFile(t, total, 1, 3),
			[]float64{nan, nan, nan, 8}, []float64{nan, 2, 4, 8}, []float64{nan, nan, 4, 8},
		},
		"formula": {
			[]file{inputFile(t, left, 0, 1), inputFile(t, right, 0, 2), inputFile(t, left, 1, 5)}, inputFile(t, right, 1, 3),
			[]float64{0, nan}, []float64{0, 1}, []float64{0, nan},
		},
	} {
		for format, given := range map[string]options{"plain": nil, "icechunk": inRepository} {
			t.Run(name+" "+format, func(t *testing.T) {
				t.Parallel()
				base := filled(t, merged(given, options{"time_step": "1h"}), c.stored...)
				open(t, base).expect(t, values{"v": c.before})
				undisturbed := base.Clone()
				counter := faulty.Wrap(undisturbed, faulty.Plan{})
				must(t, ingest(counter, resume, c.late))
				for plan := range counter.Sweep(faulty.Crash) {
					store := base.Clone()
					_ = ingest(faulty.Wrap(store, plan), resume, c.late) // some faults are survived
					must(t, ingest(store, resume, c.late))
					open(t, store).expect(t, values{"v": c.after})
					agreesWithLog(t, store)
				}
				must(t, deleteSpan(undisturbed, contract.Deletion{URIs: map[string]bool{c.late.URI: true}}))
				open(t, undisturbed).expect(t, values{"v": c.deleted})
			})
		}
	}
}
