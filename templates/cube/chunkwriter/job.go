// Package chunkwriter turns pieces of arrays into stored chunks and shards. It
// decodes each block of a source once and stays within a memory budget. It knows
// nothing of items, times or the log.
package chunkwriter

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
)

// TileSource is an optional fast path of a piece's Source. Calls may run concurrently.
type TileSource interface {
	// ReadTile returns one whole tile, or nil if that would be no quicker than reading its values.
	ReadTile(request TileRequest, dst []byte) ([]byte, error)
}

// TileRequest asks for a tile as byte planes, which fill dst.
type TileRequest struct {
	Tile ingestor.Region
	// EncodedFor, if set, asks instead for the tile as a chunk of that chain, appended to dst.
	EncodedFor *zarr.Chain
}

// Change says what writing a piece does to the stored array.
type Change int

const (
	// Kept values are stored already, and are read only if their object changes.
	Kept Change = iota
	// Added values go where readers find nothing yet.
	Added
	// Replaced values take the place of others that readers can see.
	Replaced
)

// Piece is a box of an array and where its values come from. Pieces with a
// Source do not overlap. What none of them covers holds the fill value.
type Piece struct {
	Box    ingestor.Region
	Change Change
	// Source has the values in the array's own type and coordinates. It is nil
	// for a piece that only marks its box as changed.
	Source ingestor.Reader
	// Tile is the shape of the blocks that Source decodes whole, and Origin a
	// corner of one. Tile is nil if any region is as cheap to read as another.
	Tile, Origin []int
	// Streamed says that a tile is too large to hold. It is read in parts, one tile after another.
	Streamed bool
}

// Object is a chunk, or a shard if the array has any.
type Object struct {
	Position []int
	// Change is the greatest of its pieces'.
	Change Change
	// Covered reports that some piece has values for it.
	Covered bool
}

// Job is the writing of one array.
type Job struct {
	Array *zarr.Array
	// Along is the dimension in which the job proceeds, from step From to To. It
	// is -1 for an array that is written all at once.
	Along, From, To int
	// Pieces returns the pieces within a range of steps, in their order.
	Pieces func(from, to int) []Piece
	// Sparse lets a chunk of nothing but fill values go unstored.
	Sparse bool
	// Texts holds the values of a String array.
	Texts *Texts
	// Companions are arrays of the same chunks and shards that change wherever this one does. They need no Pieces,
	// because each Source then gives the byte planes of all the arrays, one after another, as Joined does.
	Companions []Job
	// Observe, if set, is shown each chunk of a changed object before it is stored: its box within the array, and
	// its values, which it may change and must not keep. They are nil if it goes unstored. It may be called concurrently.
	Observe func(box ingestor.Region, values []byte) error
	// Store takes each changed object in parts, which it must not keep. An object with no
	// chunk to store has none. It may be called concurrently.
	Store func(object Object, content [][]byte) error
}

// Width is the bytes that one element of a type takes between a Source and the writer.
func Width(kind ingestor.DataType) int {
	if kind == ingestor.String {
		return handleSize
	}
	return kind.Size()
}
