//go:build !unix

package jobs

// OwnerOf returns nil, since this system's accounts mean nothing to a pod.
func OwnerOf(string) (*User, error) { return nil, nil }
