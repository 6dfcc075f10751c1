package codec

import "fmt"

// BloscSize is the number of bytes that a frame says it decodes to.
func BloscSize(frame []byte) (int, error) {
	h, err := parseBloscHeader(frame)
	return h.size, err
}

// DecodeBlosc decodes any Blosc1 frame, which must fill dst exactly.
func DecodeBlosc(dst, frame []byte) error {
	h, err := expectBlosc(frame, len(dst))
	if err != nil {
		return err
	}
	if h.flags&flagCopied != 0 || len(dst) == 0 {
		if h.frameSize != bloscHeaderSize+len(dst) {
			return corrupt("blosc", "wrong size")
		}
		copy(dst, frame[bloscHeaderSize:])
		return nil
	}
	for index := 0; len(dst) > 0; index++ {
		length := min(h.blockSize, len(dst))
		if err := h.decodeElements(dst[:length], frame, index); err != nil {
			return err
		}
		dst = dst[length:]
	}
	return nil
}

// DecodeBloscPlanes is DecodeBlosc followed by [Shuffle] by size. For a frame that
// was byte-shuffled by that size, neither shuffle takes place.
func DecodeBloscPlanes(planes, frame []byte, size int) error {
	h, err := expectBlosc(frame, len(planes))
	if err != nil {
		return err
	}
	if h.byteShuffled() && h.flags&flagCopied == 0 && h.typeSize == size && h.size > 0 && (h.blockSize == h.size || h.blockSize%size+h.size%size == 0) {
		return h.decodePlanes(planes, frame)
	}
	elements := Buffer(len(planes))
	defer Recycle(elements)
	if err := DecodeBlosc(elements, frame); err != nil {
		return err
	}
	Shuffle(planes, elements, size)
	return nil
}

// decodePlanes puts each block's part of a plane where the whole plane has it.
func (h bloscHeader) decodePlanes(planes, frame []byte) error {
	if h.blockSize == h.size {
		return h.decodeBlock(planes, frame, 0)
	}
	stride := h.size / h.typeSize
	for index, done := 0, 0; done < h.size; index, done = index+1, done+h.blockSize {
		length, dst := min(h.blockSize, h.size-done), planes[done/h.typeSize:]
		if h.streams(length) == h.typeSize {
			if err := h.decodeStreams(dst, length, stride, frame, index); err != nil {
				return err
			}
			continue
		}
		block, part := Buffer(length), length/h.typeSize
		if err := h.decodeBlock(block, frame, index); err != nil {
			return err
		}
		for plane := range h.typeSize {
			copy(dst[plane*stride:], block[plane*part:][:part])
		}
		Recycle(block)
	}
	return nil
}

func expectBlosc(frame []byte, size int) (bloscHeader, error) {
	h, err := parseBloscHeader(frame)
	if err == nil && h.size != size {
		err = corrupt("blosc", fmt.Sprintf("it holds %d bytes, not %d", h.size, size))
	}
	return h, err
}

func (h bloscHeader) decodeElements(dst, frame []byte, index int) error {
	if !h.byteShuffled() && !h.bitShuffled() {
		return h.decodeBlock(dst, frame, index)
	}
	block := Buffer(len(dst))
	defer Recycle(block)
	if err := h.decodeBlock(block, frame, index); err != nil {
		return err
	}
	if h.byteShuffled() {
		Unshuffle(dst, block, h.typeSize)
	} else {
		shuffleBits(dst, block, h.typeSize, true)
	}
	return nil
}

// decodeBlock decompresses the streams of one block and leaves them shuffled.
func (h bloscHeader) decodeBlock(dst, frame []byte, index int) error {
	return h.decodeStreams(dst, len(dst), len(dst)/h.streams(len(dst)), frame, index)
}

// decodeStreams decompresses a block of that size, with its streams stride bytes apart in dst.
func (h bloscHeader) decodeStreams(dst []byte, size, stride int, frame []byte, index int) error {
	frame = frame[:h.frameSize]
	entry, streams := bloscHeaderSize+4*index, h.streams(size)
	if entry+4 > len(frame) || size%streams != 0 {
		return corrupt("blosc", "bad block")
	}
	at := int32At(frame, entry)
	for stream := range streams {
		if at < bloscHeaderSize || at > len(frame)-4 {
			return corrupt("blosc", "stream out of range")
		}
		stored := int32At(frame, at)
		if at += 4; stored < 0 || stored > len(frame)-at {
			return corrupt("blosc", "stream out of range")
		}
		if err := h.decodeStream(dst[stream*stride:][:size/streams], frame[at:at+stored]); err != nil {
			return err
		}
		at += stored
	}
	return nil
}

func (h bloscHeader) decodeStream(dst, src []byte) error {
	if len(src) == len(dst) {
		copy(dst, src)
		return nil
	}
	switch h.flags >> formatShift {
	case formatBloscLZ:
		return unBloscLZ(dst, src)
	case formatLZ4:
		return unLZ4(dst, src)
	case formatSnappy:
		return unsnappy(dst, src)
	case formatZlib:
		return Inflate(dst, src)
	case formatZstd:
		return Unzstd(dst, src)
	}
	return corrupt("blosc", "unknown compressor")
}
