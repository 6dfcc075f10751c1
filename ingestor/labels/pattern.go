package labels

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor/cf"
)

// Two names of fields have a meaning of their own. Any other field is a dimension.
const (
	timeField     = "time"
	variableField = "variable"
)

// The forms that make a field a number.
const (
	intForm   = "int"
	floatForm = "float"
)

// longestPattern bounds the work of a match.
const longestPattern = 1024

type tokenKind int

const (
	// literal is text that stands for itself.
	literal tokenKind = iota
	// oneCharacter is ? or a class such as [0-9].
	oneCharacter
	// anyText is *, which stays within a name.
	anyText
	// anyFolders is **/, which stands for no folder or for several.
	anyFolders
	// field is {NAME} or {NAME:FORM}.
	field
	// timePart is a stretch of a time's format that has no *.
	timePart
)

type token struct {
	kind tokenKind
	// text is a literal's text, a character's glob, a field's form or a time's format.
	text string
	name string
}

// pattern is a glob with fields, which is matched against the end of a path.
type pattern struct {
	text   string
	tokens []token
	// fields are the tokens whose text a match returns, in order.
	fields []token
	// timeFormat is the formats of all parts of the time, joined by slashes.
	timeFormat string
}

var (
	validName  = regexp.MustCompile(`^\pL[\pL\pN_]*$`)
	timeLetter = regexp.MustCompile(`%.`)
)

func parsePattern(text string) (*pattern, error) {
	if len(text) > longestPattern {
		return nil, fmt.Errorf("it is longer than %d bytes", longestPattern)
	}
	p := &pattern{text: text, tokens: []token{{kind: anyFolders}}}
	// The name of a folder that is one item is often typed with a slash after it.
	rest := strings.TrimSuffix(strings.TrimPrefix(text, "./"), "/")
	for startsName := true; rest != ""; {
		length, err := p.parseToken(rest, startsName)
		if err != nil {
			return nil, err
		}
		startsName, rest = rest[length-1] == '/', rest[length:]
	}
	return p, p.checkTime()
}

// parseToken adds what a text starts with, and returns its length.
func (p *pattern) parseToken(rest string, startsName bool) (int, error) {
	switch {
	case startsName && strings.HasPrefix(rest, "**/"):
		p.add(token{kind: anyFolders})
		return len("**/"), nil
	case startsName && rest == "**":
		p.add(token{kind: anyFolders})
		p.add(token{kind: anyText})
		return len(rest), nil
	case rest[0] == '*':
		p.add(token{kind: anyText})
		return 1, nil
	case rest[0] == '?':
		p.add(token{kind: oneCharacter, text: "?"})
		return 1, nil
	case rest[0] == '[':
		class := rest[:strings.IndexByte(rest, ']')+1]
		if !isGlob(class) {
			return 0, errors.New(`a [ does not start a class such as [0-9]; write \[ for the character itself`)
		}
		p.add(token{kind: oneCharacter, text: negating(class)})
		return len(class), nil
	case rest[0] == '{' || rest[0] == '}':
		inside, _, closed := strings.Cut(rest[1:], "}")
		if !closed || rest[0] == '}' {
			return 0, fmt.Errorf(`a %c has no partner; write \%[1]c for the character itself`, rest[0])
		}
		return len(inside) + len("{}"), p.addField(inside)
	case rest[0] == '\\' && len(rest) > 1:
		p.add(token{kind: literal, text: rest[1:2]})
		return 2, nil
	}
	p.add(token{kind: literal, text: rest[:1]})
	return 1, nil
}

func isGlob(text string) bool {
	_, err := path.Match(text, "")
	return err == nil && strings.ContainsAny(text, "*?[")
}

// negating spells the shell's [!a] as package path does.
func negating(glob string) string { return strings.ReplaceAll(glob, "[!", "[^") }

func (p *pattern) add(next token) {
	last := &p.tokens[len(p.tokens)-1]
	switch {
	case next.kind == literal && last.kind == literal:
		last.text += next.text
	case next.kind == last.kind && (next.kind == anyText || next.kind == anyFolders):
	default:
		p.tokens = append(p.tokens, next)
	}
	if next.name != "" {
		p.fields = append(p.fields, next)
	}
}

func (p *pattern) addField(inside string) error {
	name, form, _ := strings.Cut(inside, ":")
	isNumber := form == intForm || form == floatForm
	switch {
	case !validName.MatchString(name):
		return fmt.Errorf("{%s} is no field; a field's name is a letter followed by letters, digits or _", inside)
	case name == timeField:
		return p.addTime(form)
	case p.has(name):
		return fmt.Errorf("it has the field %s twice; write * in one of the places", name)
	case strings.Contains(form, "%"):
		return fmt.Errorf("{%s}: only the field time has such a format; {%s} takes the text as it is", inside, name)
	case form != "" && !isNumber && !isGlob(form), strings.Contains(form, "/"):
		return fmt.Errorf("{%s}: want int, float or a glob for one name, such as {%s:r*}", inside, name)
	}
	p.add(token{kind: field, name: name, text: negating(form)})
	return nil
}

func (p *pattern) addTime(format string) error {
	if !strings.Contains(format, "%") {
		return errors.New("the field time needs a format, as in {time:%Y%m%d}")
	}
	for i, part := range strings.Split(format, "*") {
		if i > 0 {
			p.add(token{kind: anyText})
		}
		if part != "" {
			p.add(token{kind: timePart, name: timeField, text: part})
			p.timeFormat += "/" + part
		}
	}
	return nil
}

func (p *pattern) checkTime() error {
	if p.timeFormat == "" {
		return nil
	}
	letters := timeLetter.FindAllString(p.timeFormat, -1)
	for i, letter := range letters {
		if letter != "%%" && slices.Contains(letters[:i], letter) {
			return fmt.Errorf("the time has %s twice; write * in one of the places", letter)
		}
	}
	return cf.CheckTimePattern(p.timeFormat[1:])
}

func (p *pattern) has(name string) bool {
	return slices.ContainsFunc(p.fields, func(f token) bool { return f.name == name })
}

// escape spells a text so that it stands for itself in a pattern.
var escape = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, "}", `\}`).Replace
