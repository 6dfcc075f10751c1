package delimited

import "math/bits"

// cutRegular is the fast path: it takes rows until one needs a closer look.
func (s *scanner) cutRegular(b *block, text []byte, start, limit int) int {
	bounds, delimiter := b.bounds, s.delimiter
	kept := len(bounds)
	bounds = append(bounds, int32(start-1))
	word := start >> 6
	mask := b.stops[word] >> (start & 63) << (start & 63)
	for {
		for mask == 0 {
			word++
			mask = b.stops[word] // text ends with a stop
		}
		i := word<<6 + bits.TrailingZeros64(mask)
		mask &= mask - 1
		c := text[i]
		if c == delimiter {
			bounds = append(bounds, int32(i))
			continue
		}
		if isLineEnd(c) {
			bounds = append(bounds, int32(i))
			if len(bounds)-kept != s.width+1 || !s.isPlainRow(text[start:i]) {
				break
			}
			if kept, start = len(bounds), afterLineEnd(text, i); start >= limit {
				break
			}
			bounds = append(bounds, int32(start-1))
			i = start - 1
		} else if c == '"' && s.skipPadding(text, int(bounds[len(bounds)-1])+1) == i {
			if i = s.closeQuote(text, i); i < 0 {
				break
			}
		}
		word = i >> 6
		mask = b.stops[word] >> (i & 63) >> 1 << (i & 63) << 1
	}
	b.bounds = bounds[:kept]
	return start
}

// isPlainRow reports whether a row of the right width is surely data.
func (s *scanner) isPlainRow(row []byte) bool {
	mayBeOther := row[0] <= '%' || row[0] == s.delimiter || row[0] == byteOrderMark[0]
	if mayBeOther && (s.isBlank(row) || s.isCommented(row) || s.repeatsHeader(row)) {
		return false
	}
	return string(row) != s.headerText
}
