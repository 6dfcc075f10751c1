package cli

import (
	"github.com/firecube/firecube/templates"
	"github.com/firecube/firecube/templates/cube"
)

func init() { newTemplate[templates.Zarr] = cube.New }
