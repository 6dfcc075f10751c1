package runzstd

import "slices"

// huffmanCode is a prefix code for literals (RFC 8878, 4.2).
type huffmanCode struct {
	prefixCode // of length 0 for a byte that does not occur
	longest    byte
}

// sortLeaves orders leaves that are in the order of their bytes. A radix sort of the
// counts is several times quicker than comparing, once there are many.
func sortLeaves(leaves []uint32) {
	if len(leaves) < 48 {
		slices.Sort(leaves)
		return
	}
	var storage [256]uint32
	sorted, highest := storage[:len(leaves)], slices.Max(leaves)
	for shift := 8; highest>>shift > 0; shift += 6 {
		var next [64]uint16
		for _, leaf := range leaves {
			next[leaf>>shift&63]++
		}
		place := uint16(0)
		for digit, count := range next {
			next[digit], place = place, place+count
		}
		for _, leaf := range leaves {
			digit := leaf >> shift & 63
			sorted[next[digit]] = leaf
			next[digit]++
		}
		copy(leaves, sorted)
	}
}

// build makes a code for the counts, and returns the number of bits they take in it.
func (h *huffmanCode) build(counts [256]uint32) (size int) {
	var storage [256]uint32
	leaves := storage[:0] // count<<8 | byte, rarest first
	for b, count := range &counts {
		if count > 0 {
			leaves = append(leaves, count<<8|uint32(b))
		}
	}
	if len(leaves) == 1 { // a code needs two symbols
		leaves = append(leaves, leaves[0]&255^1)
	}
	sortLeaves(leaves)

	perLength := limitedDepths(leaves)
	h.Lengths, h.longest = [256]byte{}, 0
	var next [longestCode + 1]uint16 // the longest codes come first
	for length, code := byte(longestCode), 0; length > 0; length-- {
		for _, leaf := range leaves[:perLength[length]] {
			h.Lengths[byte(leaf)], h.longest = length, max(h.longest, length)
			size += int(leaf>>8) * int(length)
		}
		leaves = leaves[perLength[length]:]
		next[length], code = uint16(code), (code+perLength[length])/2
	}
	for b, length := range &h.Lengths {
		h.Values[b] = next[length]
		next[length]++
	}
	return size
}

// limitedDepths counts the leaves at each depth of a Huffman tree cut to longestCode.
func limitedDepths(leaves []uint32) (perLength [longestCode + 1]int) {
	// Inner nodes are made in order of weight, so the two lightest nodes are always
	// at the heads of two queues.
	var weights [256]uint32
	var innerChildren [256]int
	leaf, inner := 0, 0
	for made := range len(leaves) - 1 {
		for range 2 {
			if leaf < len(leaves) && (inner == made || leaves[leaf]>>8 <= weights[inner]) {
				weights[made] += leaves[leaf] >> 8
				leaf++
			} else {
				weights[made] += weights[inner]
				innerChildren[made]++
				inner++
			}
		}
	}
	// In reverse, they come level by level from the root.
	excess := -1 << longestCode
	for depth, level, node := 1, 1, len(leaves)-2; level > 0; depth++ {
		below := 0
		for range level {
			below, node = below+innerChildren[node], node-1
		}
		length := min(depth, longestCode)
		perLength[length] += 2*level - below
		excess += (2*level - below) << (longestCode - length)
		level = below
	}
	// Each leaf that does not fit becomes the sibling of the deepest one that can sink.
	for ; excess > 0; excess-- {
		length := longestCode - 1
		for perLength[length] == 0 {
			length--
		}
		perLength[length]--
		perLength[length+1] += 2
		perLength[longestCode]--
	}
	return perLength
}

// appendDescription writes the weight of every byte before the last that occurs. The
// format cannot describe a few codes, such as one with 256 equal weights.
func (h *huffmanCode) appendDescription(dst []byte, table *fseTable) (_ []byte, ok bool) {
	var weights [256]byte
	n := 0
	for b, length := range &h.Lengths {
		if length > 0 {
			weights[b], n = h.longest+1-length, b
		}
	}
	weights[n] = 0
	const mostDirect = 128
	out := appendWeights(append(dst, 0), weights[:n], table)
	if size := len(out) - len(dst) - 1; size > 0 && size < min(n/2, mostDirect) {
		out[len(dst)] = byte(size)
		return out, true
	}
	dst = append(dst, byte(mostDirect-1+n))
	for i := 0; i < n; i += 2 {
		dst = append(dst, weights[i]<<4|weights[i+1])
	}
	return dst, n <= mostDirect
}

// appendWeights compresses weights with two states that take turns, or writes nothing
// if they are all equal.
func appendWeights(dst, weights []byte, table *fseTable) []byte {
	var counts [fseSymbols]uint32
	for _, weight := range weights {
		counts[weight]++
	}
	n := len(weights)
	if int(counts[weights[0]]) == n {
		return dst
	}
	table.build(&counts, n, 6)
	dst = table.appendDescription(dst)
	w := bitWriter{at: len(dst)}
	var states [2]uint32
	states[(n-1)%2], states[n%2] = table.start(weights[n-1]), table.start(weights[n-2])
	for i := n - 3; i >= 0; i-- {
		state, value, width := table.encode(states[i%2], weights[i])
		states[i%2], w = state, w.add(value, width).flush(dst)
	}
	return table.finish(table.finish(w, states[1]), states[0]).end(dst)
}
