package source

import (
	"context"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
)

// maxHead is the most bytes that a head covers.
const maxHead = 64 << 10

// AnyHead stands for a head that is not known.
const AnyHead = 0

// headOf hashes as many of a file's first bytes as is a power of two. A longer file that begins
// with this one can then be matched to it by trying a few lengths.
func headOf(first []byte) uint64 {
	length := 1 << bits.Len(uint(min(len(first), maxHead))) >> 1
	return xxh3.Hash(first[:length])
}

// Lengths holds the lengths of earlier files, by their heads.
type Lengths map[uint64][]int64

// HashStarts returns the hashes that a file had when it was as long as earlier files that begin as it
// does, the shortest first. If the last of them is of all the file, whole is true.
func (s *Source) HashStarts(
	ctx context.Context, item ingestor.Item, earlier Lengths,
) (_ []string, whole bool, _ error) {
	file, err := s.open(ctx, item)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	buffer := blockBuffers.Get().(*[hashBlock]byte)
	defer blockBuffers.Put(buffer)

	first := buffer[:min(maxHead, file.Size())]
	if err := readFull(file, first, 0); err != nil {
		return nil, false, err
	}
	lengths := slices.Clone(earlier[AnyHead])
	for length := 1; length <= len(first); length *= 2 {
		lengths = append(lengths, earlier[headOf(first[:length])]...)
	}
	lengths = slices.DeleteFunc(lengths, func(length int64) bool { return length == 0 || length > file.Size() })
	slices.Sort(lengths)
	lengths = slices.Compact(lengths)
	hashes, err := hashPrefixes(ctx, file, lengths, buffer[:])
	return hashes, slices.Contains(lengths, file.Size()), err
}

// hashPrefixes reads a file once, and gives what hashBlocks would for each of some ascending lengths.
func hashPrefixes(ctx context.Context, file ingestor.File, lengths []int64, buffer []byte) (hashes []string, _ error) {
	var digests []byte
	for offset := int64(0); len(lengths) > 0 && ctx.Err() == nil; offset += hashBlock {
		block := buffer[:min(hashBlock, file.Size()-offset)]
		if err := readFull(file, block, offset); err != nil {
			return nil, err
		}
		sum, summed := xxh3.New(), int64(0)
		for ; len(lengths) > 0 && lengths[0] <= offset+hashBlock; lengths = lengths[1:] {
			_, _ = sum.Write(block[summed : lengths[0]-offset]) // never fails
			summed = lengths[0] - offset
			hashes = append(hashes, spellHash(binary.LittleEndian.AppendUint64(digests, sum.Sum64())))
		}
		digests = binary.LittleEndian.AppendUint64(digests, xxh3.Hash(block))
	}
	return hashes, ctx.Err()
}
