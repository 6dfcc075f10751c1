package zarr

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

func written(h *Hierarchy) objects {
	store := objects{}
	for _, document := range must(h.Documents()) {
		store[document.Key] = document.Data
	}
	return store
}

func TestMetadataSurvivesWritingAndRecording(t *testing.T) {
	for _, format := range []int{2, 3} {
		h := must(sample(format).load())
		h.Groups[""] = Attrs{"title": "<a & b>"}
		var recorded Hierarchy
		if err := json.Unmarshal(must(json.Marshal(h)), &recorded); err != nil {
			t.Fatal(err)
		}
		store := written(&recorded)
		for how, got := range map[string]*Hierarchy{"own": must(store.load()), "consolidated": must(LoadConsolidated(t.Context(), store))} {
			if diff := cmp.Diff(h, got, cmp.Comparer(SameCodecs), cmp.Comparer(bytes.Equal), cmpopts.EquateNaNs()); diff != "" {
				t.Errorf("version %d, %s metadata: %s", format, how, diff)
			}
		}
	}
}

func TestConsolidatedMetadataComesLast(t *testing.T) {
	for format, want := range map[int]string{
		2: "[.zattrs .zgroup z/.zattrs z/.zgroup z/z/.zarray z/z/.zattrs .zmetadata!]",
		3: "[z/z/zarr.json z/zarr.json zarr.json!]",
	} {
		h := Hierarchy{Format: format, Arrays: map[string]*Array{"z/z": NewArray(format, ingestor.Int8, nil, nil, nil, nil)}}
		var keys []string
		for _, document := range must(h.Documents()) {
			keys = append(keys, document.Key+map[bool]string{true: "!"}[document.Last])
		}
		if fmt.Sprint(keys) != want {
			t.Errorf("got %v", keys)
		}
	}
}

func TestAttributesAreWrittenAsXarrayReadsThem(t *testing.T) {
	type attrs = ingestor.Attrs
	for _, test := range []struct {
		kind   ingestor.DataType
		attrs  attrs
		v3, v2 string // fill_value, then the attributes
	}{
		{ingestor.Int16, nil, `0 {}`, `null {}`},
		{ingestor.Float32, nil, `"NaN" {}`, `"NaN" {}`},
		{ingestor.Int16, attrs{fillValue: int16(0)}, `0 {"_FillValue":0}`, `0 {}`},
		{ingestor.Float32, attrs{fillValue: []float32{-999}}, `-999.0 {"_FillValue":"AAAAAAA4j8A="}`, `-999.0 {}`},
		{ingestor.Float16, attrs{fillValue: 0.1}, `0.0999755859375 {"_FillValue":"AAAAAACYuT8="}`, `0.0999755859375 {}`},
		{ingestor.Uint64, attrs{fillValue: uint64(math.MaxUint64 - 1)}, `18446744073709551614 {"_FillValue":18446744073709551614}`, `18446744073709551614 {}`},
		{ingestor.Uint16, attrs{fillValue: -9999}, `0 {}`, `null {}`},
		{ingestor.Int8, attrs{fillValue: uint8(255), "_Unsigned": "true"}, `-1 {"_FillValue":-1,"_Unsigned":"true"}`, `-1 {"_Unsigned":"true"}`},
		{ingestor.Float32, attrs{missingValue: float32(1e20)}, `100000002004087730000.0 {"missing_value":100000002004087730000.0}`, ""},
		{ingestor.Float64, attrs{missingValue: math.Inf(1)}, `"Infinity" {"_FillValue":"AAAAAAAA8H8="}`, `"Infinity" {}`},
		{ingestor.Int8, attrs{"a": float32(1), "b": []uint8{1}, "c": math.NaN()}, `0 {"a":1.0,"b":[1],"c":"NaN"}`, ""},
		{ingestor.String, attrs{fillValue: "none"}, `"none" {"missing_value":"none"}`, `"none" {}`},
	} {
		v3 := NewArray(3, test.kind, nil, nil, nil, test.attrs).documentV3()
		if got := fmt.Sprintf("%s %s", must(json.Marshal(v3["fill_value"])), must(json.Marshal(v3["attributes"]))); got != test.v3 {
			t.Errorf("%s %v in version 3: %s", test.kind, test.attrs, got)
		}
		v2, v2Attrs, err := NewArray(2, test.kind, nil, nil, nil, test.attrs).documentsV2()
		delete(v2Attrs, dimensionsAttr)
		if got := fmt.Sprintf("%s %s", must(json.Marshal(v2.FillValue)), must(json.Marshal(v2Attrs))); err != nil || test.v2 != "" && got != test.v2 {
			t.Errorf("%s %v in version 2: %s, %v", test.kind, test.attrs, got, err)
		}
	}
}

func TestRecordedAttributesKeepTheirTypes(t *testing.T) {
	want := Attrs{
		"text": "NaN", "scale": float32(0.01), "nan": math.NaN(), "bytes": []uint8{1, 255}, "none": []int16{},
		"least": int64(math.MinInt64), "names": []string{"a"}, "nested": object{"on": true}, "null": nil,
	}
	var got Attrs
	if err := json.Unmarshal(must(json.Marshal(want)), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
}

func TestEveryHalfFloatConvertsBothWays(t *testing.T) {
	for bits := range 1 << 16 {
		if value := cf.FromHalf(uint16(bits)); !math.IsNaN(value) && halfBits(value) != uint16(bits) {
			t.Fatalf("%#x is %g, which gives %#x", bits, value, halfBits(value))
		}
	}
}

func TestUnsafeNamesAreRefused(t *testing.T) {
	for _, name := range []string{"..", "g/../x", "/x", "g//x", `a\b`, "Zarr.json", ".zattrs", "__x", ".firecube/x", "a\nb", "ok/x"} {
		scalar := NewArray(3, ingestor.Int8, nil, nil, nil, nil)
		if _, err := (&Hierarchy{Format: 3, Arrays: map[string]*Array{"ok": scalar, name: scalar}}).Documents(); err == nil {
			t.Errorf("%q is accepted", name)
		}
	}
}

func TestNamesThatDifferOnlyInCaseCollide(t *testing.T) {
	if checkCase([]string{"g/T", "g/t"}) == nil || checkCase([]string{"g/T", "t"}) != nil {
		t.Error("want only the first pair refused")
	}
}

func TestKeysAndPositionsAgree(t *testing.T) {
	for keys, want := range map[KeyEncoding][2]string{
		KeysV3: {"a/c/1/20", "a/c"}, KeysV3Dots: {"a/c.1.20", "a/c"}, KeysV2: {"a/1.20", "a/0"}, KeysV2Slash: {"a/1/20", "a/0"},
	} {
		for i, position := range [][]int{{1, 20}, {}} {
			a := &Array{Shape: position, Keys: keys}
			got, ok := a.Position("a", want[i])
			_, other := a.Position("a", "a/zarr.json")
			if key := a.Key("a", position); key != want[i] || !ok || other || !slices.Equal(got, position) {
				t.Errorf("%v has the key %s, and %s the position %v", position, key, want[i], got)
			}
		}
	}
}

func TestUnsupportedArraysAreNamedWithTheCause(t *testing.T) {
	for want, change := range map[string]object{
		`data type "r8"`:          {"data_type": "r8"},
		`grid "rectilinear"`:      {"chunk_grid": Codec{Name: "rectilinear"}},
		`extension "novel"`:       {"novel": object{}},
		`transformer "t"`:         {"storage_transformers": []string{"t"}},
		"limit of 2 GiB":          {"chunk_grid": Codec{"regular", object{"chunk_shape": []int{1 << 40}}}},
		"negative or too large":   {"shape": []int{-1}},
		"no fill_value":           {"fill_value": nil},
		"fill_value 300 is no":    {"fill_value": 300},
		"names 2 dimensions, but": {"dimension_names": []string{"x", "y"}},
	} {
		document := NewArray(3, ingestor.Int8, nil, []int{4}, []int{2}, nil).documentV3()
		document["optional"] = object{"must_understand": false}
		maps.Copy(document, change)
		h := must(objects{keyV3: must(json.Marshal(groupV3(nil, nil))), "a/" + keyV3: must(json.Marshal(document))}.load())
		if err := h.Unreadable["a"]; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

// FuzzConsolidated checks that what was parsed from arbitrary metadata is written as valid metadata.
func FuzzConsolidated(f *testing.F) {
	for format, key := range map[int]string{2: keyConsolidated, 3: keyV3} {
		a := NewArray(format, ingestor.Float32, []string{"x"}, []int{4}, []int{2}, ingestor.Attrs{fillValue: 1, "list": []int{1}})
		f.Add(written(&Hierarchy{Format: format, Arrays: map[string]*Array{"g/a": a}})[key], format == 2)
	}
	f.Fuzz(func(t *testing.T, root []byte, v2 bool) {
		h, err := LoadConsolidated(t.Context(), objects{map[bool]string{true: keyConsolidated, false: keyV3}[v2]: root})
		if err != nil {
			return
		}
		if _, err := h.Documents(); err != nil {
			return
		}
		if again, err := written(h).load(); err != nil || len(again.Arrays) != len(h.Arrays) {
			t.Fatal(err, again)
		}
	})
}

func TestOversizedMetadataIsRefused(t *testing.T) {
	for want, attribute := range map[string]string{
		"values": "[" + strings.Repeat("0,", maxValues) + "0]",
		"nested": strings.Repeat("[", maxNesting) + strings.Repeat("]", maxNesting),
	} {
		store := objects{keyV3: []byte(`{"zarr_format": 3, "node_type": "group", "attributes": {"a": ` + attribute + `}}`)}
		if _, err := store.load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	half := int64(maxMetadata/2 + 1)
	if _, err := Load(t.Context(), objects{}, map[string]int64{keyV3: half, "a/" + keyV3: half}); err == nil || !strings.Contains(err.Error(), "32 MiB") {
		t.Errorf("got %v, want a refusal before anything is read", err)
	}
}
