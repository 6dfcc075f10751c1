package paired

import (
	"fmt"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/ingestortest"
)

func Example() {
	product := new(Product)
	ctx, _ := ingestortest.Start(product, nil)
	items, err := ctx.Items(product, "testdata/list.txt") // It names a whole pair, and half of another.
	if err != nil {
		panic(err)
	}
	for _, item := range items {
		content, err := ctx.ReadItem(product, item)
		if err != nil {
			panic(err)
		}
		fmt.Println(item.Name, len(item.Members), item.Size, content.Times, content.Arrays["signal"].Values)
	}
	// Output: a 2 29 [2024-01-01T06:00:00] [1.5 2.5]
}

func TestGroupAlsoTakesTheFilesOfAFolder(t *testing.T) {
	withoutDiscover := struct{ ingestor.Grouper }{Product{}}
	items, err := ingestortest.NewContext(nil).Items(withoutDiscover, "testdata")
	if err != nil || len(items) != 1 || items[0].Members[1].Name != "a.values" {
		t.Errorf("got %v, %v", items, err)
	}
}
