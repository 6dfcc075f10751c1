package delimited

import (
	"fmt"
	"slices"
	"strings"
)

// joinLevels makes one record of the levels of names that pandas writes after groupby or pivot_table, and of the
// line below them that names the index. There is a remark if those lines may be rows.
func (m *sample) joinLevels() (joined bool, remark string) {
	// The index has as many columns as the first line leaves unnamed.
	index := slices.IndexFunc(m.records[0].values, func(name string) bool { return name != "" })
	if index <= 0 || index >= m.width {
		return false, ""
	}
	last := slices.IndexFunc(m.records, func(r record) bool {
		return len(r.values) != m.width || slices.Contains(r.values[index:], "")
	})
	if last < 2 || last > maxHeadingRows || !m.namesOnlyIndex(m.records[last], index) {
		return false, ""
	}
	levels := m.records[:last]
	hasNumbers := func(r record) bool { return anyTyped(r.values[min(index, len(r.values)):]) }
	isUnnamed := func(r record) bool { return r.values[0] == "" && !anyTyped(r.values) }
	repeatsName := func(r record) bool { return !areDistinct(r.values[index:]) }
	allUnnamed := count(levels, isUnnamed) == len(levels)
	// Without one of these signs, the lines may be a header, units or rows, and a row with no values.
	isGrouped := allUnnamed && repeatsName(levels[0])
	isPivoted := count(levels, repeatsName) == len(levels) && areDistinct(namesOfLevels(levels, index))
	hasStatistics := allUnnamed && !slices.ContainsFunc(levels[1:], m.isUnits) &&
		slices.ContainsFunc(m.records[last:], hasNumbers)
	if !isGrouped && !isPivoted && !hasStatistics {
		return false, ""
	}
	if !isGrouped {
		remark = fmt.Sprintf("lines %d to %d are taken for the header; --header-row overrides it",
			m.lineOf(0), m.lineOf(last))
	}
	header := record{start: levels[0].start, next: m.records[last].next}
	header.values = slices.Concat(m.records[last].values[:index], namesOfLevels(levels, index))
	m.records = slices.Replace(m.records, 0, last+1, header)
	m.findTyped()
	return true, remark
}

// namesOnlyIndex reports whether a record has words in so many first columns, and nothing in the others.
func (m *sample) namesOnlyIndex(r record, index int) bool {
	return len(r.values) == m.width && count(r.values[:index], isWord) == index &&
		strings.Join(r.values[index:], "") == ""
}

// namesOfLevels returns the first level that tells the columns after the index apart, or else all levels joined.
func namesOfLevels(levels []record, index int) []string {
	whole := make([]string, len(levels[0].values)-index)
	for _, level := range levels {
		names := level.values[index:]
		if areDistinct(names) {
			return names
		}
		for column, name := range names {
			whole[column] = strings.TrimPrefix(whole[column]+"_"+name, "_")
		}
	}
	return whole
}

func areDistinct(names []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names)
}
