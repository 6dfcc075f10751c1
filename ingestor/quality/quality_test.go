package quality

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/physical"
)

func TestEachStepIsCountedWhereverTimeLiesAndHoweverItIsChunked(t *testing.T) {
	rules, _ := Parse(nil, []string{"v=0.1:0.7"})
	rule, _ := rules.forVariable("group/v", false)
	choices := []float32{0.1, 0.7, 0.71, float32(math.Inf(-1)), float32(math.NaN())}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		shape := []int{1 + random.IntN(9), 1 + random.IntN(40), 1 + random.IntN(40)}
		if seed == 0 { // This takes more than one block.
			shape = []int{3, 700, 700}
		}
		along := random.IntN(len(shape))
		values, want := make([]float32, ingestor.Whole(shape).Len()), make([][3]int64, shape[along])
		stride := ingestor.Strides(shape, 1)[along]
		for i := range values {
			choice, counts := random.IntN(len(choices)), &want[i/stride%shape[along]]
			values[i] = choices[choice]
			counts[0]++
			if choice == 4 {
				counts[1]++
			} else if choice >= 2 {
				counts[2]++
			}
		}
		v := ingestor.NewVariable("v", []string{"a", "b", "c"}, shape, values, nil)
		v.Chunks = []int{1 + random.IntN(4), 1 + random.IntN(9), 1 + random.IntN(9)}
		input, _ := physical.InputOf(v, "")
		region := ingestor.Whole(shape)
		skipped := random.IntN(shape[along])
		region.Start[along], region.Shape[along] = skipped, shape[along]-skipped
		tallies, err := Subject{rule, input, along}.Count(t.Context(), 2, region)
		same := func(got Tally, want [3]int64) bool { return want == [3]int64{got.Values, got.Missing, got.Outside} }
		if err != nil || !slices.EqualFunc(tallies, want[skipped:], same) {
			t.Fatalf("seed %d: got %v and %v, want %v", seed, tallies, err, want[skipped:])
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("sst=0.4", "t2m=180:340")
	f.Add("nan", "a=b=nan:")
	f.Add("0", "v=inf:inf")
	f.Fuzz(func(t *testing.T, share, within string) {
		rules, err := Parse([]string{share}, []string{within})
		if err != nil {
			return
		}
		for _, name := range rules.Names() {
			rule, _ := rules.forVariable(name, true)
			wide := rule.widened(singleError, 0)
			if sound := rule.MaxMissing >= 0 && rule.MaxMissing <= 1 && wide.low <= wide.high; !sound {
				t.Errorf("it accepted %+v", rule)
			}
		}
	})
}
