// Package icechunk reads and writes repositories of the Icechunk format, version 2, in a storage.Store. It knows
// nothing of cubes or of the log. The specification is at https://icechunk.io/en/latest/reference/spec-v2-1/.
//
// The object "repo" lists the snapshots, and is the only one that ever changes. A snapshot holds the Zarr metadata of
// every node, and names the manifests of each array. A manifest says where chunks are.
//
// A file of metadata may unpack to 1 GiB, a chunk may take 2 GiB, and an array may have 64 dimensions.
package icechunk

import (
	"bytes"
	"crypto/rand"
	"encoding/base32"
	"fmt"
)

// ID names a snapshot, a manifest or an object of chunks.
type ID [12]byte

// NodeID names a group or an array for as long as it exists, even if it is moved.
type NodeID [8]byte

var crockford = base32.NewEncoding("0123456789ABCDEFGHJKMNPQRSTVWXYZ").WithPadding(base32.NoPadding)

// FirstSnapshot is the empty snapshot with which every repository begins.
var FirstSnapshot = ID{0x0b, 0x1c, 0xc8, 0xd6, 0x78, 0x75, 0x80, 0xf0, 0xe3, 0x3a, 0x65, 0x34}

// NewID returns a random ID.
func NewID() (id ID) {
	rand.Read(id[:])
	return id
}

func newNodeID() (id NodeID) {
	rand.Read(id[:])
	return id
}

// ParseID is the reverse of String.
func ParseID(text string) (ID, error) {
	data, err := crockford.DecodeString(text)
	if err != nil || len(data) != len(ID{}) || ID(data).String() != text {
		return ID{}, fmt.Errorf("%q is not an id of 20 capital letters and digits", text)
	}
	return ID(data), nil
}

func (id ID) String() string { return crockford.EncodeToString(id[:]) }

// IsZero reports whether the ID stands for none.
func (id ID) IsZero() bool { return id == ID{} }

func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}

func compareIDs(a, b ID) int { return bytes.Compare(a[:], b[:]) }

func compareNodeIDs(a, b NodeID) int { return bytes.Compare(a[:], b[:]) }

// RepoKey is the key of the object that lists a repository's snapshots.
const RepoKey = "repo"

const (
	snapshotsFolder    = "snapshots"
	manifestsFolder    = "manifests"
	transactionsFolder = "transactions"
	chunksFolder       = "chunks"
	backupsFolder      = "overwritten"
)

// folders are in an order in which the objects of each name only those of later ones.
var folders = []string{backupsFolder, snapshotsFolder, transactionsFolder, manifestsFolder, chunksFolder}

func keyOf(folder string, id ID) string { return folder + "/" + id.String() }

// ChunkKey returns the key of an object of chunks.
func ChunkKey(id ID) string { return keyOf(chunksFolder, id) }
