package cli

// The commands know the standard templates and drivers, so every program that calls Main has
// them. A program's main adds others by importing them, as it does products.
import (
	_ "github.com/firecube/firecube/storage/blob" // gs:// and azblob://
	_ "github.com/firecube/firecube/storage/s3"
	_ "github.com/firecube/firecube/templates/cube"
	_ "github.com/firecube/firecube/templates/custom"
	_ "github.com/firecube/firecube/templates/table"
)
