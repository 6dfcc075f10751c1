//go:build !linux

package external

import "os"

// enlargePipe does nothing, as only Linux can resize a pipe.
func enlargePipe(*os.File) {}
