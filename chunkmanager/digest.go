package chunkmanager

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/storage"
)

// digestBuffer is the size of the reads that hash a stored object.
const digestBuffer = 4 << 20

// Digest is the 64-bit XXH3 of an object's content. In JSON it is 16 hex digits. Zero stands for none.
type Digest uint64

// DigestOf hashes an object in memory.
func DigestOf(data []byte) Digest { return Digest(xxh3.Hash(data)) }

// DigestAt hashes a stored object of any size.
func DigestAt(ctx context.Context, store storage.Store, key string) (Digest, error) {
	object, err := store.Open(ctx, key)
	if err != nil {
		return 0, err
	}
	defer object.Close()
	hash, buffer := xxh3.New(), make([]byte, min(object.Size()+1, digestBuffer))
	_, err = io.CopyBuffer(hash, io.NewSectionReader(object, 0, object.Size()), buffer)
	return Digest(hash.Sum64()), err
}

// MarshalText writes hex digits, since not every reader of JSON keeps 64 bits of a number.
func (d Digest) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%016x", uint64(d)), nil }

// UnmarshalText is the reverse of MarshalText.
func (d *Digest) UnmarshalText(text []byte) error {
	number, err := strconv.ParseUint(string(text), 16, 64)
	*d = Digest(number)
	return err
}
