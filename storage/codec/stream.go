package codec

import (
	"encoding/binary"
	"fmt"
	"io"
)

// StreamBlosc decodes a Blosc1 frame one block at a time, and refuses blocks of more than limit bytes.
func StreamBlosc(w io.Writer, frame *io.SectionReader, limit int) error {
	head := make([]byte, bloscHeaderSize)
	if _, err := frame.ReadAt(head, 0); err != nil {
		return err
	}
	binary.LittleEndian.PutUint32(head[12:], bloscHeaderSize) // the rest is not at hand
	h, err := parseBloscHeader(head)
	switch {
	case err != nil:
		return err
	case h.flags&flagCopied != 0 || h.size == 0:
		_, err = io.CopyN(w, io.NewSectionReader(frame, bloscHeaderSize, int64(h.size)), int64(h.size))
		return err
	case h.blockSize > limit:
		return fmt.Errorf("%w: Blosc blocks of %d bytes pass the limit of %d MiB", ErrTooLarge, h.blockSize, limit>>20)
	}
	// Each block is read into a frame of its own. No stream is stored longer than it is.
	const start = bloscHeaderSize + 4
	single, block := Buffer(start+h.blockSize+4*mostStreams), Buffer(h.blockSize)
	defer Recycle(single)
	defer Recycle(block)
	for index, left := 0, h.size; left > 0; index, left = index+1, left-h.blockSize {
		if _, err := frame.ReadAt(head[:4], int64(bloscHeaderSize+4*index)); err != nil {
			return err
		}
		n, err := frame.ReadAt(single[start:], int64(int32At(head, 0)))
		if err != nil && err != io.EOF {
			return err
		}
		binary.LittleEndian.PutUint32(single[bloscHeaderSize:], start)
		h.frameSize, block = start+n, block[:min(left, h.blockSize)]
		if err := h.decodeElements(block, single, 0); err != nil {
			return err
		}
		if _, err := w.Write(block); err != nil {
			return err
		}
	}
	return nil
}
