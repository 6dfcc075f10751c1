package view

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

// Version changes whenever what the view shows in a region does.
// It reads no value, and is 0 if the variable cannot tell.
func (v View) Version(region ingestor.Region) uint64 {
	box, _ := v.locate(region)
	version := host.Version(v.Variable.Data, box)
	if version == 0 {
		return 0
	}
	return xxh3.HashStringSeed(fmt.Sprintf("%#v %v %v", v.From, v.Mapping, region), version)
}
