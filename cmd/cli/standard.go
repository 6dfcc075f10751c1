package cli

// The commands know the standard templates, so every program that calls Main has them.
// A program's main imports the cloud drivers that it needs, as it does products, since they are slow to compile.
import (
	_ "github.com/firecube/firecube/templates/cube"
	_ "github.com/firecube/firecube/templates/custom"
	_ "github.com/firecube/firecube/templates/table"
)
