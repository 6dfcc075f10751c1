package inspect

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/firecube/firecube/ingestor"
)

func TestOneDateOfEachKindIsCompared(t *testing.T) {
	var items []ingestor.Item
	for _, name := range []string{
		"tas_historical_r1_200001.nc", "tas_historical_r2_200001.nc", "tas_historical_r3_200001.nc",
		"tas_ssp245_r1_201501.nc", "tas_ssp585_r1_201501.nc",
		"tas_ssp245_r1_202001.nc", "tas_ssp585_r1_202001.nc",
		"tas_ssp585_r1_210101.nc",
	} {
		items = append(items, ingestor.Item{URI: "/in/" + name, Name: name})
	}
	if diff := cmp.Diff(items[:5], contemporaries(items)); diff != "" {
		t.Error(diff)
	}
}
