package kinds

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/netcdf"
)

// Credited is a product that builds on another, and has that one's settings too.
type Credited struct {
	netcdf.Product
	Institution string `option:"institution" default:"unknown" help:"Who made the data."`
}

// Dataset adds an attribute to what the file holds.
func (c *Credited) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	dataset, err := c.Product.Dataset(ctx, item)
	if err != nil {
		return nil, err
	}
	attrs := ingestor.Attrs{}
	maps.Copy(attrs, dataset.Attrs)
	attrs["institution"], dataset.Attrs = c.Institution, attrs
	return dataset, nil
}

// Checksums is a product that writes its own output.
type Checksums struct {
	Folder string `option:"folder" required:"true" help:"Where the lists go."`
}

// ProcessBatch writes one list.
func (c *Checksums) ProcessBatch(ctx ingestor.Context, batch ingestor.Batch) (ingestor.PipelineResult, error) {
	path := filepath.Join(c.Folder, batch.ID+".sha256")
	result := ingestor.PipelineResult{
		Batch: batch, Outputs: ingestor.OutputPaths{Primary: path}, Rows: int64(len(batch.Items)),
	}
	var list []byte
	for _, item := range batch.Items {
		sum, err := checksum(ctx, item)
		if err != nil {
			return result, &ingestor.ItemError{Item: item, Err: err}
		}
		list = fmt.Appendf(list, "%x  %s\n", sum, item.Name)
	}
	return result, writeFile(path, list)
}

func checksum(ctx ingestor.Context, item ingestor.Item) ([]byte, error) {
	file, err := ctx.Open(item)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, io.NewSectionReader(file, 0, file.Size()))
	return hash.Sum(nil), err
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", content, 0o666); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
