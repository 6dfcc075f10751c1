package cf

import (
	"bytes"
	"io"
	"maps"

	"github.com/klauspost/compress/zlib"

	"github.com/firecube/firecube/ingestor"
)

// replaced returns a reader of a variable's values with one element in the place of another.
// It finds that element by its highest byte, which must be rare in others for it to be fast.
func replaced(v *ingestor.Variable, old, replacement []byte) ingestor.Reader {
	chunks, _ := v.Data.(ingestor.ChunkReader)
	return &replacing{v.Data, chunks, ingestor.Whole(v.Chunks).Len() * len(old), old, replacement}
}

type replacing struct {
	source ingestor.Reader
	// chunks is the source, if it can give whole chunks.
	chunks           ingestor.ChunkReader
	chunkBytes       int
	old, replacement []byte
}

func (r *replacing) Read(region ingestor.Region, dst []byte) error {
	if err := r.source.Read(region, dst); err != nil {
		return err
	}
	r.inValues(dst)
	return nil
}

func (r *replacing) inValues(values []byte) (found bool) {
	size := len(r.old)
	for at := 0; ; at += size {
		skip := bytes.IndexByte(values[at:], r.old[size-1])
		if skip < 0 {
			return found
		}
		at += skip &^ (size - 1) // back to the element's start
		if element := values[at : at+size]; bytes.Equal(element, r.old) {
			copy(element, r.replacement)
			found = true
		}
	}
}

func (r *replacing) inPlanes(planes []byte) (found bool) {
	size := len(r.old)
	count := len(planes) / size
	highest := planes[(size-1)*count:]
	for at := 0; ; at++ {
		skip := bytes.IndexByte(highest[at:], r.old[size-1])
		if skip < 0 {
			return found
		}
		at += skip
		same := true
		for plane, old := range r.old {
			same = same && planes[plane*count+at] == old
		}
		if !same {
			continue
		}
		for plane, replacement := range r.replacement {
			planes[plane*count+at] = replacement
		}
		found = true
	}
}

// Offers keeps the fast paths of the source whose chunks can be looked into.
func (r *replacing) Offers(form ingestor.ChunkForm) bool {
	return r.chunks != nil && (form == ingestor.BytePlanes || form == ingestor.Deflated) && r.chunks.Offers(form)
}

// ReadChunk gives a deflated chunk only if it holds nothing to replace.
func (r *replacing) ReadChunk(position []int, form ingestor.ChunkForm, dst []byte) (ingestor.Chunk, error) {
	chunk, err := r.chunks.ReadChunk(position, form, dst)
	if err != nil || chunk.Bytes == nil {
		return ingestor.Chunk{}, err
	}
	if form == ingestor.BytePlanes {
		r.inPlanes(chunk.Bytes)
		return chunk, nil
	}
	replace := r.inValues
	if chunk.Shuffled {
		replace = r.inPlanes
	}
	if content, damage := inflate(chunk.Bytes[len(dst):], r.chunkBytes); damage == nil && !replace(content) {
		return chunk, nil
	}
	return ingestor.Chunk{}, nil // Read reports any damage, and names the chunk
}

func inflate(stream []byte, size int) ([]byte, error) {
	reader, err := zlib.NewReader(bytes.NewReader(stream))
	if err != nil {
		return nil, err
	}
	content := make([]byte, size)
	_, err = io.ReadFull(reader, content)
	return content, err
}

// DeclareUnwritten undoes a replacement by MarkUnwritten, and makes the default fill the variable's _FillValue. That
// means the same, and leaves every value as its file has it. Any other variable is returned as it is.
func DeclareUnwritten(v *ingestor.Variable) *ingestor.Variable {
	replaces, found := v.Data.(*replacing)
	if !found || v.Attrs["_FillValue"] != nil {
		return v
	}
	declared := *v
	declared.Data, declared.Attrs = replaces.source, maps.Clone(v.Attrs)
	declared.Attrs["_FillValue"] = DefaultFill(v.Type)
	return &declared
}
