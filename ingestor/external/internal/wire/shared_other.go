//go:build !linux

package wire

import "os"

// OfferMemory offers none: payloads take the pipe.
func (c *Conn) OfferMemory() (_ *os.File, identity string) { return nil, "" }

// AcceptMemory has none to accept.
func (c *Conn) AcceptMemory() {}
