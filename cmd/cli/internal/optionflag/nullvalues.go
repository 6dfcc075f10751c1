package optionflag

import (
	"slices"
	"strings"
)

// nullValues is the one option that is a list and a map of lists at once.
const nullValues = "null_values"

// joinNullValues turns uses such as wind=99 and -999 into one list. The values for all columns
// come first, since a value after a pair is for that pair's column.
func joinNullValues(uses []string) (string, error) {
	var forAll, pairs []string
	for _, use := range uses {
		if len(uses) > 1 && (isWhole(use, "{") || isWhole(use, "[")) {
			return "", errRepeatedWhole
		}
		values := strings.Split(use, ",")
		first := slices.IndexFunc(values, namesColumn)
		if first < 0 {
			first = len(values)
		}
		forAll, pairs = append(forAll, values[:first]...), append(pairs, values[first:]...)
	}
	return strings.Join(append(forAll, pairs...), ","), nil
}

// namesColumn tells wind=99 from a value such as <=0.1.
func namesColumn(value string) bool {
	column, _, found := strings.Cut(value, "=")
	return found && strings.Trim(column, "<> ") != ""
}
