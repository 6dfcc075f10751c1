package ingestor

// OverviewReader is a Reader of an image whose file also holds it at lower resolutions.
// A type that embeds one and has a Read of its own has no overviews.
type OverviewReader interface {
	Reader
	// Overviews returns the same ground in fewer rows and columns. Of each, only Shape, Chunks, Streamed and Data
	// are set, and the rest is as in the variable itself.
	Overviews() ([]*Variable, error)
}
