package model

import (
	"encoding/json"
	"reflect"
	"testing"
)

func FuzzALoneHoldingReadsAsItsJSON(f *testing.F) {
	const lone = `[{"footprint":"11b5928a42bcd8ac","steps":[[[-1704067200,0]]]}]`
	if _, isLone := readLoneHolding([]byte(lone)); !isLone {
		f.Fatal("the commonest record takes the slow way")
	}
	f.Add(lone)
	f.Add(`[{"footprint":"ab","steps":[[[1,0],[2,0]]]}]`)
	f.Add(`[{"footprint":"ab","origin":"retained","steps":[[[1,0]]]}]`)
	f.Add(`[{"footprint":"ab","steps":[[[1,0]]]},{"footprint":"cd","steps":[[[2,0]]]}]`)
	f.Fuzz(func(t *testing.T, detail string) {
		var want []recordedHolding
		if json.Unmarshal([]byte(detail), &want) != nil {
			return
		}
		if got, err := readHoldings([]byte(detail)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func BenchmarkALoneHolding(b *testing.B) {
	detail := []byte(`[{"footprint":"11b5928a42bcd8ac","steps":[[[1704067200,0]]]}]`)
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			readLoneHolding(detail)
		}
	})
	b.Run("json", func(b *testing.B) {
		for b.Loop() {
			if err := json.Unmarshal(detail, new([]recordedHolding)); err != nil {
				b.Fatal(err)
			}
		}
	})
}
