// Package firecube holds what `firecube plugins create` copies from this module
// into a new project. The SDK that plugins import is the package ingestor.
package firecube

import "embed"

// Files are the Go SDK's source, the versions of its dependencies and sample input.
//
//go:embed go.mod go.sum LICENSE testdata/samples/netcdf/sst_2024010[12].nc
//go:embed ingestor/*.go ingestor/cf/*.go ingestor/host/*.go ingestor/ingestortest/*.go ingestor/pieces/*.go
//go:embed ingestor/cf/internal/widen ingestor/internal/seen
//go:embed ingestor/external/serve/*.go ingestor/external/internal/wire/*.go
var Files embed.FS
