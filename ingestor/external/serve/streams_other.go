//go:build !unix

package serve

import "os"

// takeStandardStreams keeps the pipes for the protocol. The files are overwritten
// in place, so that a logger made before Main follows too.
func takeStandardStreams() (in, out *os.File, err error) {
	empty, err := os.Open(os.DevNull)
	if err != nil {
		return nil, nil, err
	}
	stdin, stdout := *os.Stdin, *os.Stdout
	*os.Stdin, *os.Stdout = *empty, *os.Stderr
	return &stdin, &stdout, nil
}
