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
