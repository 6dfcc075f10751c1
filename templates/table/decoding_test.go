package table_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/templates/table"
)

// described is a product whose items each hold one number of a variable, with some attributes.
type described []description

type description struct {
	variable    string
	global, own ingestor.Attrs
}

func (d described) Discover(ingestor.Context, []string) (items []ingestor.Item, _ error) {
	for i := range d {
		items = append(items, ingestor.Item{URI: fmt.Sprint("test://", i), Name: strconv.Itoa(i)})
	}
	return items, nil
}

func (d described) Dataset(_ ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	i, err := strconv.Atoi(item.Name)
	v := ingestor.NewVariable(d[i].variable, []string{"row"}, []int{1}, []int64{int64(i)}, d[i].own)
	return &ingestor.Dataset{Attrs: d[i].global, Variables: []*ingestor.Variable{v}}, err
}

func TestADecodingAttributeThatOnlySomeFilesHaveIsRefused(t *testing.T) {
	slope := ingestor.Attrs{"Slope": 0.5}
	plain, global, own := description{"v", nil, nil}, description{"v", slope, nil}, description{"v", nil, slope}
	for want, product := range map[string]described{
		"has no global Slope, but the table's has global Slope=0.5": {global, plain},
		"has global Slope=0.5, but the table's has none":            {plain, global},
		"has no Slope, but the table's has Slope=0.5":               {own, plain},
		"has Slope=0.5, but the table's has none":                   {plain, own},
	} {
		for _, format := range []string{table.Format, table.DeltaFormat} {
			wantError(t, ingest(t, memory.New(), product, options{"format": format}), "1: column 'v' "+want)

			store := memory.New()
			must(t, ingest(t, store, product[:1], options{"format": format}))
			wantError(t, ingest(t, store, product, options{"format": format, "resume_existing": true}), want)
			wantRows(t, store, "v=0")
		}
	}
}

func TestAGlobalDecodingAttributeIsOnlyAboutItsFilesColumns(t *testing.T) {
	store, slope := memory.New(), ingestor.Attrs{"Slope": 0.5}
	must(t, ingest(t, store, described{{"v", slope, nil}, {"w", nil, nil}, {"v", slope, nil}}, nil))
	wantRows(t, store, "v=0", "w=1", "v=2")
}

func TestAColumnOfFormat1MayGainADecodingAttribute(t *testing.T) {
	store := storedByFormat1(t, "pages.parquet", "test://former").store
	must(t, ingest(t, store, described{{"n", ingestor.Attrs{"Slope": 0.5}, nil}}, options{"resume_existing": true}))
	if rows := look(t, store).rows; len(rows) != 2 {
		t.Errorf("got the rows %v, want the stored one and the new one", rows)
	}
}

func TestUnitsMayDifferInSpellingOnly(t *testing.T) {
	in := func(units string) description { return description{"v", nil, ingestor.Attrs{"units": units}} }
	store := memory.New()
	must(t, ingest(t, store, described{in("m/s"), in("m s-1")}, nil))
	wantRows(t, store, "v=0", "v=1")
	wantError(t, ingest(t, memory.New(), described{in("m/s"), in("km/s")}, nil), "is in 'km/s'")
}
