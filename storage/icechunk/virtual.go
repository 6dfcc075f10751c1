package icechunk

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
)

// Virtual returns the reference to a file, with the checksum of its version but no range yet.
func Virtual(file ingestor.Item) (Ref, error) {
	ref := Ref{Location: LocationOf(file.URI)}
	// Only on S3 is an item's ETag the one that the service compares.
	if file.ETag != "" && (file.ModTime.IsZero() || strings.HasPrefix(file.URI, "s3://")) {
		ref.ETag = file.ETag
		return ref, nil
	}
	// A reader refuses a file that is later than this by any fraction of a second.
	seconds := max(file.ModTime.Add(time.Second-1).Unix(), 1)
	if seconds > math.MaxUint32 {
		return ref, fmt.Errorf("its time, %s, is later than Icechunk can record; touch it", file.ModTime.UTC())
	}
	ref.Modified = uint32(seconds)
	return ref, nil
}

// ContainerOf returns the container for the files of an origin.
func ContainerOf(origin ingestor.Origin) Container {
	prefix := LocationOf(origin.Folder)
	// The library compares a prefix with locations both before and after it decodes them, so it can have no escape.
	if plain, _, hasEscape := strings.Cut(prefix, "%"); hasEscape {
		prefix = plain[:strings.LastIndexByte(plain, '/')+1]
	}
	return Container{prefix, origin.Endpoint, origin.Region, origin.PathStyle, origin.Anonymous}
}
