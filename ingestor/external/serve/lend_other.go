//go:build !linux

package serve

import (
	"io"
	"os"
)

// lendTo leaves payloads to be copied, as only Linux can lend pages to a pipe.
func lendTo(out *os.File) io.Writer { return out }
