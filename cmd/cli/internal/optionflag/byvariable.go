package optionflag

import (
	"reflect"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor/host"
)

// isByVariable reports whether an option takes one value for all variables or a map of them, as combine does.
// Such an option is a map of texts that parses itself.
func isByVariable(option host.Option) bool {
	return option.Type == "text" && option.Element != nil && option.Element.Kind() == reflect.String
}

func isPair(use string) bool { return strings.Contains(use, "=") }

// joinByVariable turns uses such as mean and tp=sum into a JSON object, where * stands for the other variables.
func joinByVariable(uses []string) (string, error) {
	pairs := slices.Clone(uses)
	for i, use := range uses {
		if !isPair(use) && !isWhole(use, "{") {
			pairs[i] = "*=" + use
		}
	}
	return joinMaps(pairs, nil)
}
