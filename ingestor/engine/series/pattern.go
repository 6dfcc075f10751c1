// Package series expands an input such as https://host/gfs.{time:%Y%m%d/%H}/f{step:03} into the addresses
// of its files. It makes no request, and its errors never quote an input, which may hold a secret.
package series

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The names of the fields.
const (
	timeField   = "time"
	validField  = "valid_time"
	stepField   = "step"
	memberField = "member"
)

// MaxFiles bounds the addresses of one pattern.
const MaxFiles = 1_000_000

var errTooMany = fmt.Errorf("the series has more than %d files; ingest it in parts, "+
	"with a later --series-start or an earlier --series-end", MaxFiles)

var (
	// field also matches a list. One has no quotes, which tells it from JSON in a query.
	field = regexp.MustCompile(`\{(?:(time|valid_time|step|member)(?::([^{}]*))?|(\d+)\.\.(\d+)|([^{}"]*,[^{}"]*))\}`)
	width = regexp.MustCompile(`^(?:0(\d)d?|d)?$`)
)

// Pattern is an input with fields.
type Pattern struct{ parts []part }

// part is a field, or else a list of texts. Plain text is a list of one.
type part struct {
	name, format string
	texts        []string
}

// Is reports whether an input is a pattern. Lists alone make one only of a URL, since elsewhere they are a glob.
func Is(input string) bool {
	lower := strings.ToLower(input)
	isURL := strings.HasPrefix(lower, "http://") || strings.HasPrefix(lower, "https://")
	counts := func(match []string) bool { return isURL || match[1] != "" }
	return slices.ContainsFunc(field.FindAllStringSubmatch(input, -1), counts)
}

// Parse reads an input of which Is holds.
func Parse(input string) (Pattern, error) {
	var p Pattern
	done := 0
	for _, at := range field.FindAllStringIndex(input, -1) {
		next, err := parseField(field.FindStringSubmatch(input[at[0]:at[1]]))
		if err != nil {
			return p, err
		}
		p.parts = append(p.parts, part{texts: []string{input[done:at[0]]}}, next)
		done = at[1]
	}
	p.parts = append(p.parts, part{texts: []string{input[done:]}})
	return p, nil
}

func parseField(match []string) (part, error) {
	name, format, first, last, list := match[1], match[2], match[3], match[4], match[5]
	switch {
	case list != "":
		return part{texts: strings.Split(list, ",")}, nil
	case first != "":
		return parseNumbers(first, last)
	case name == timeField || name == validField:
		if _, known := formatTime(time.Time{}, format); !known || !strings.Contains(format, "%") {
			return part{}, fmt.Errorf("write the field as {%s:%%Y%%m%%d}, with any of %s", name, timeLetters)
		}
		return part{name: name, format: format}, nil
	}
	digits := width.FindStringSubmatch(format)
	if digits == nil {
		return part{}, fmt.Errorf("write the field as {%s}, or as {%[1]s:03} for three digits", name)
	}
	return part{name: name, format: "%0" + digits[1] + "d"}, nil
}

// parseNumbers reads {01..12}, whose numbers have at least the digits of the first.
func parseNumbers(firstText, lastText string) (numbers part, _ error) {
	first, firstErr := strconv.ParseInt(firstText, 10, 32)
	last, lastErr := strconv.ParseInt(lastText, 10, 32)
	if firstErr != nil || lastErr != nil || last < first {
		return numbers, errors.New("write a range of numbers as {01..12}, with the lower one first")
	}
	if last-first >= MaxFiles {
		return numbers, errTooMany
	}
	for number := first; number <= last; number++ {
		numbers.texts = append(numbers.texts, fmt.Sprintf("%0*d", len(firstText), number))
	}
	return numbers, nil
}

func (p Pattern) has(names ...string) bool {
	return slices.ContainsFunc(p.parts, func(own part) bool { return slices.Contains(names, own.name) })
}

// HasTime reports whether the pattern needs series_start.
func (p Pattern) HasTime() bool { return p.has(timeField, validField) }

// Keys returns those of the options steps and members that the inputs' fields take their values from.
func Keys(inputs []string) (keys []string) {
	for _, input := range inputs {
		p, _ := Parse(input) // discovery reports a fault
		if p.has(stepField, validField) {
			keys = append(keys, StepsKey)
		}
		if p.has(memberField) {
			keys = append(keys, MembersKey)
		}
	}
	return keys
}

const timeLetters = "%Y %y %m %b %B %d %j %H %M %S %s"

var layouts = map[byte]string{
	'Y': "2006", 'y': "06", 'm': "01", 'b': "Jan", 'B': "January", 'd': "02", 'j': "002",
	'H': "15", 'M': "04", 'S': "05",
}

// formatTime is strftime for timeLetters. It reports false for any other letter.
func formatTime(t time.Time, format string) (_ string, known bool) {
	var text []byte
	for {
		plain, rest, found := strings.Cut(format, "%")
		text = append(text, plain...)
		switch {
		case !found:
			return string(text), true
		case rest == "":
			return "", false
		case rest[0] == '%':
			text = append(text, '%')
		case rest[0] == 's':
			text = strconv.AppendInt(text, t.Unix(), 10)
		case layouts[rest[0]] == "":
			return "", false
		default:
			text = t.AppendFormat(text, layouts[rest[0]])
		}
		format = rest[1:]
	}
}
