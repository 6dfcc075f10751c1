package delimited

import (
	"encoding/json"
	"fmt"
	"strings"
)

var directives = map[byte]string{
	'Y': "2006", 'y': "06", 'm': "01", 'd': "02", 'e': "_2", 'j': "002", 'b': "Jan", 'B': "January", 'a': "Mon",
	'A': "Monday", 'H': "15", 'I': "03", 'M': "04", 'S': "05", 'f': "999999999", 'p': "PM", 'z': "Z07:00",
	'F': "2006-01-02", 'T': "15:04:05", '%': "%",
}

// layoutsOfPattern translates a strftime pattern, or one such as DD/MM/YYYY, into
// a layout that needs leading zeros and one that does not.
func layoutsOfPattern(pattern string) ([]string, dayOrder, error) {
	spelled := pattern
	if !strings.Contains(pattern, "%") {
		spelled = strings.NewReplacer("YYYY", "%Y", "YY", "%y", "HH:MM:SS", "%H:%M:%S", "HH:MM", "%H:%M",
			"MM", "%m", "DD", "%d").Replace(strings.ToUpper(pattern))
	}
	hasYear := strings.Contains(strings.ToLower(spelled), "%y") || strings.Contains(spelled, "%F")
	if !hasYear || json.Valid([]byte(pattern)) || strings.HasPrefix(pattern, "{") {
		return nil, "", fmt.Errorf("date_format=%s: want dmy, mdy, or one pattern such as %%d/%%m/%%Y", pattern)
	}
	var strict, lenient string
	for i := 0; i < len(spelled); i++ {
		if spelled[i] != '%' {
			strict, lenient = strict+spelled[i:i+1], lenient+spelled[i:i+1]
			continue
		}
		if i++; i == len(spelled) || directives[spelled[i]] == "" {
			return nil, "", fmt.Errorf("date_format=%s: want one of YymdejbBaAHIMSfpzFT after each %%", pattern)
		}
		directive := directives[spelled[i]]
		strict += directive
		standsAlone := (i < 3 || spelled[i-3] != '%') && !strings.HasPrefix(spelled[i+1:], "%")
		if standsAlone && strings.IndexByte("mdI", spelled[i]) >= 0 {
			directive = directive[1:]
		}
		lenient += directive
	}
	order := orderUnknown
	if day, month := strings.Index(spelled, "%d"), strings.Index(spelled, "%m"); day == 0 && month > 0 {
		order = dayFirst
	} else if month == 0 && day > 0 {
		order = monthFirst
	}
	return []string{strict, lenient}, order, nil
}
