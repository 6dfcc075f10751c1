package codeblock

import "math/bits"

// The contexts after the nine of significance.
const (
	firstSignContext   = 9
	firstRefineContext = 14
	runContext         = 17
	uniformContext     = 18
)

// A neighbourhood has a bit for each of 3 by 3 coefficients, row by row from the upper left.
const (
	above, left, right, below = 1 << 1, 1 << 3, 1 << 5, 1 << 7
	diagonals                 = 1<<0 | 1<<2 | 1<<6 | 1<<8
	sides                     = above | left | right | below
)

// significanceContexts is table D.1, by orientation and the neighbourhood's significance.
var significanceContexts = func() (table [4][512]uint8) {
	for near := range uint(512) {
		across, down := bits.OnesCount(near&(left|right)), bits.OnesCount(near&(above|below))
		diagonal := bits.OnesCount(near & diagonals)
		table[LL][near] = directedContext(across, down, diagonal)
		table[LH][near] = table[LL][near]
		table[HL][near] = directedContext(down, across, diagonal)
		table[HH][near] = diagonalContext(across+down, diagonal)
	}
	return table
}()

func directedContext(along, against, diagonal int) uint8 {
	switch {
	case along == 2:
		return 8
	case along == 1 && against > 0:
		return 7
	case along == 1:
		return uint8(5 + min(diagonal, 1))
	case against > 0:
		return uint8(2 + against)
	}
	return uint8(min(diagonal, 2))
}

func diagonalContext(straight, diagonal int) uint8 {
	switch {
	case diagonal > 2:
		return 8
	case diagonal == 2:
		return uint8(6 + min(straight, 1))
	}
	return uint8(3*diagonal + min(straight, 2))
}

// signContexts returns tables D.2 and D.3 as twice the context, plus 1 where the decision is to be inverted.
// The index has the significance of the four sides, and each one's sign in the bit below.
func signContexts() (table [256]uint8) {
	for near := range table {
		sign := func(side int) int {
			switch {
			case near&side == 0:
				return 0
			case near&(side>>1) != 0:
				return -1
			}
			return 1
		}
		across := max(-1, min(sign(left)+sign(right), 1))
		down := max(-1, min(sign(above)+sign(below), 1))
		if offset := 3*across + down; offset < 0 {
			table[near] = uint8(2*(firstSignContext-offset) + 1)
		} else {
			table[near] = uint8(2 * (firstSignContext + offset))
		}
	}
	return table
}

// laterNeighbours returns, for each coefficient of a group, its neighbours in the group that are scanned after it.
func laterNeighbours() (table [groupSize]uint64) {
	for i := range table {
		self := uint64(1) << i
		column := self | self<<1&^topRow | self>>1&^bottomRow
		table[i] = self<<1&^topRow | column<<stripeHeight
	}
	return table
}
