// Package codec compresses and rearranges whole buffers. It knows nothing of Zarr
// metadata or file formats. Every function is safe for concurrent use, and none
// allows its input and output to overlap.
//
// Functions named Append… add their result to dst and return the longer slice. The
// other decoders fill a buffer whose size the caller knows, and fail on data of
// any other size.
package codec

import "errors"

var (
	// ErrCorrupt means that data is damaged, cut short or of the wrong size.
	ErrCorrupt = errors.New("corrupt compressed data")
	// ErrTooLarge means that data would decode to more than the caller's limit.
	ErrTooLarge = errors.New("compressed data expands past its expected size")
)
