package ingestor

// VersionedReader is a Reader that can tell, without reading them, whether some of its values have changed.
// When an item that has such variables changes, a cube reads only the regions whose version differs.
// A type that embeds one and has a Read of its own has no versions. Calls may run concurrently.
type VersionedReader interface {
	Reader
	// Version returns a number that changes whenever a value in the region does, and should stay
	// the same while the variable only grows. It is 0 if the reader cannot tell.
	Version(region Region) uint64
}

// OverviewReader is a Reader of an image whose file also holds it at lower resolutions.
// A type that embeds one and has a Read of its own has no overviews.
type OverviewReader interface {
	Reader
	// Overviews returns the same ground in fewer rows and columns. Of each, only Shape, Chunks, Streamed and Data
	// are set, and the rest is as in the variable itself.
	Overviews() ([]*Variable, error)
}
