//go:build !purego

package kernel

import "testing"

func TestTheLoopsAlsoAgreeWithoutAVX512(t *testing.T) {
	defer func(had bool) { hasAVX512 = had }(hasAVX512)
	hasAVX512 = false
	TestVectorisedLoopsAgreeWithThePortableOnes(t)
}
