package inspect

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/firecube/firecube/ingestor"
)

func TestTheItemsOfTheCommonestDateAreCompared(t *testing.T) {
	items := []ingestor.Item{
		{Name: "tas_historical_201001-201412.nc"},
		{Name: "tas_ssp245_201501-202012.nc"},
		{Name: "tas_ssp585_201501-202012.nc"},
	}
	if diff := cmp.Diff(items[1:], contemporaries(items)); diff != "" {
		t.Error(diff)
	}
}
