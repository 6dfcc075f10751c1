package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func drawn(random *rand.Rand, n int) (values []float64, counts []uint32) {
	special := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, math.MaxFloat64}
	for range n {
		value := random.NormFloat64() * 300
		if random.IntN(4) == 0 {
			value = special[random.IntN(len(special))]
		}
		values, counts = append(values, value), append(counts, random.Uint32()>>random.IntN(40))
	}
	return values, counts
}

func same(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) })
}

func TestVectorisedLoopsAgreeWithThePortableOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 200 {
		values, counts := drawn(random, n)
		got, _ := drawn(random, n)
		want, wantCounts, flag := slices.Clone(got), slices.Clone(counts), n%3 == 0
		digest := addPortable(want, wantCounts, values, KeysFrom(n))
		if Add(got, counts, values, KeysFrom(n)) != digest || Digest(values, KeysFrom(n)) != digest {
			t.Fatalf("the digests of %v differ", values)
		}
		if !same(got, want) || !slices.Equal(counts, wantCounts) {
			t.Fatalf("adding %v gives %v and %v, want %v and %v", values, got, counts, want, wantCounts)
		}
		Remainders(got, values, counts, flag)
		if remaindersPortable(want, values, counts, flag); !same(got, want) {
			t.Fatalf("the remainders are %v, want %v", got, want)
		}
		Results(got, values, counts, flag)
		if resultsPortable(want, values, counts, flag); !same(got, want) {
			t.Fatalf("the results are %v, want %v", got, want)
		}
		singles, wantSingles := make([]float32, n), make([]float32, n)
		Narrow(singles, values, -999)
		if narrowPortable(wantSingles, values, -999); !slices.Equal(singles, wantSingles) {
			t.Fatalf("narrowing gives %v, want %v", singles, wantSingles)
		}
	}
}

func TestARemainderGivesBackItsSumExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 10_000 {
		sum, count := random.NormFloat64()*1e6, random.Uint32N(1000)+1
		published := float64(float32(sum / float64(count)))
		remainder := []float64{published}
		Remainders(remainder, []float64{sum}, []uint32{count}, true)
		if Shown(published, count, true)+remainder[0] != sum {
			t.Fatalf("%v over %d is not restored", sum, count)
		}
	}
}

func BenchmarkAdd(b *testing.B) {
	values, counts := drawn(rand.New(rand.NewPCG(5, 6)), Keys)
	loops := map[string]func([]float64, []uint32, []float64, []uint32) uint64{"best": Add, "portable": addPortable}
	for name, add := range loops {
		b.Run(name, func(b *testing.B) {
			sums := make([]float64, Keys)
			for b.SetBytes(8 * Keys); b.Loop(); {
				add(sums, counts, values, KeysFrom(0))
			}
		})
	}
}
