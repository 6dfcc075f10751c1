package ingestor

// ChunkReader is a Reader that can also give whole chunks in a form that is cheaper
// than their values. A type that embeds one and has a Read of its own is read through
// Read alone. Calls may run concurrently.
type ChunkReader interface {
	Reader
	// Offers reports whether any chunk may be had in a form. It reads nothing.
	Offers(form ChunkForm) bool
	// ReadChunk returns the chunk at a position of the grid of Variable.Chunks, in a form
	// that is offered. The result has no Bytes if this chunk must be read with Read.
	ReadChunk(position []int, form ChunkForm, dst []byte) (Chunk, error)
}

// ChunkForm is a form in which a source may give a whole chunk.
type ChunkForm int

const (
	// BytePlanes are every element's first byte, then every second byte, and so on. They
	// fill dst, which has the chunk's size. Elements past the array's end are undefined.
	BytePlanes ChunkForm = iota + 1
	// Deflated is a zlib stream of the little-endian values, which is appended to dst.
	Deflated
	// AsStored is the bytes that the source's own codecs made, which are appended to dst.
	AsStored
	// InFile is no bytes, but the variable's Layout and the Place of the chunk at a position of that layout's
	// grid. A nil position asks for the Layout alone. A reader that changes any value must not offer it.
	InFile
)

// Chunk is a whole chunk in the form that was asked for.
type Chunk struct {
	Bytes []byte
	// Shuffled says that a Deflated stream holds byte planes.
	Shuffled bool
	// Layout and Place are the form InFile. Layout is nil if no chunk has a place, and
	// Place has no Length if this one must be read with Read.
	Layout *Layout
	Place  Place
}

// Planes returns the result of a read of BytePlanes, from whether it filled dst.
func Planes(dst []byte, filled bool, err error) (Chunk, error) {
	if !filled || err != nil {
		return Chunk{}, err
	}
	return Chunk{Bytes: dst}, nil
}
