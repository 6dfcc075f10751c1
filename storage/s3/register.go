package s3

import (
	"context"

	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/remote"
)

func init() {
	drivers.Register("s3", func(ctx context.Context, name string, config drivers.Config) (remote.Bucket, error) {
		return Open(ctx, name, config)
	})
}
