package labels

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/firecube/firecube/ingestor/cf"
)

var errNoMatch = errors.New("it does not match")

// pathsOf returns the path that a pattern sees of a URI, in which an archive is a folder.
// A file that is compressed on its own has two: first x.nc, and then x.nc.gz.
func pathsOf(uri string) []string {
	scheme, at, hasScheme := strings.Cut(uri, "://")
	if !hasScheme {
		at = uri
	}
	outer, inner, isPacked := strings.Cut(at, "!/")
	if scheme == "http" || scheme == "https" {
		if address, err := url.Parse(scheme + "://" + outer); err == nil {
			outer = address.Host + address.Path
		}
	}
	if !isPacked {
		return []string{outer}
	}
	at = strings.TrimSuffix(outer+"/"+strings.ReplaceAll(inner, "!/", "/"), "/")
	packed := path.Dir(at)
	unpacked := strings.TrimSuffix(packed, path.Ext(packed))
	if path.Base(unpacked) == path.Base(at) && strings.HasSuffix(uri, "!/"+path.Base(at)) {
		return []string{unpacked, packed, at}
	}
	return []string{at}
}

// matchURI is match for the first of a URI's paths that fits.
func (p *pattern) matchURI(uri string) (texts []string, err error) {
	for _, at := range pathsOf(uri) {
		if texts, err = p.match(at); !errors.Is(err, errNoMatch) {
			break
		}
	}
	return texts, err
}

// match returns the text of each field. It refuses a path that gives them other texts in another way.
func (p *pattern) match(at string) ([]string, error) {
	m := matcher{tokens: p.tokens, path: p.endOf(at), known: map[state][]*way{}}
	switch ways := m.from(0, 0); len(ways) {
	case 0:
		return nil, errNoMatch
	case 1:
		return ways[0].texts(), nil
	default:
		return nil, fmt.Errorf("it matches in two ways, with %s and with %s; "+
			"put more text around the fields, or give one a form such as {NAME:r*} or {NAME:int}",
			p.spell(ways[0].texts()), p.spell(ways[1].texts()))
	}
}

// endOf leaves out the folders that a pattern with no ** cannot reach, so that they cost no time.
func (p *pattern) endOf(at string) string {
	names := 1
	for _, t := range p.tokens[1:] {
		if t.kind == anyFolders {
			return at
		}
		names += strings.Count(t.text, "/")
	}
	start := len(at)
	for ; names > 0 && start >= 0; names-- {
		start = strings.LastIndexByte(at[:start], '/')
	}
	return at[start+1:]
}

func (p *pattern) spell(texts []string) string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = p.fields[i].name + "=" + text
	}
	return strings.Join(words, " ")
}

// way lists the texts of the fields from some token on. It is nil after the last field.
type way struct {
	text string
	next *way
}

func (w *way) texts() (texts []string) {
	for ; w != nil; w = w.next {
		texts = append(texts, w.text)
	}
	return texts
}

func (w *way) equal(other *way) bool {
	for w != other && w.text == other.text {
		w, other = w.next, other.next
	}
	return w == other
}

// state is a token and the place in the path at which it starts.
type state struct{ token, start int }

// matcher works out each state once, so that its time is polynomial whatever the pattern.
type matcher struct {
	tokens []token
	path   string
	known  map[state][]*way
}

// enoughWays is how many different ways show that a path is ambiguous.
const enoughWays = 2

// from returns the different ways in which the tokens from one on match the rest of the path.
func (m *matcher) from(index, start int) []*way {
	if index == len(m.tokens) {
		if start < len(m.path) {
			return nil
		}
		return []*way{nil}
	}
	t := m.tokens[index]
	if t.kind == literal {
		if !strings.HasPrefix(m.path[start:], t.text) {
			return nil
		}
		return m.from(index+1, start+len(t.text))
	}
	ways, known := m.known[state{index, start}]
	if known {
		return ways
	}
	m.eachEnd(t, start, func(end int) {
		for _, w := range m.from(index+1, end) {
			if t.kind == field && !t.accepts(m.path[start:end]) {
				return
			}
			if t.name != "" {
				w = &way{m.path[start:end], w}
			}
			if len(ways) < enoughWays && !slices.ContainsFunc(ways, w.equal) {
				ways = append(ways, w)
			}
		}
	})
	m.known[state{index, start}] = ways
	return ways
}

// eachEnd visits the places at which a token may end.
func (m *matcher) eachEnd(t token, start int, visit func(end int)) {
	rest := m.path[start:]
	switch t.kind {
	case anyFolders:
		visit(start)
		for i := range len(rest) {
			if rest[i] == '/' {
				visit(start + i + 1)
			}
		}
	case oneCharacter:
		_, size := utf8.DecodeRuneInString(rest)
		if fits, _ := path.Match(t.text, rest[:size]); fits && rest[0] != '/' {
			visit(start + size)
		}
	case timePart:
		end, fits := cf.MatchTime(m.path, start, t.text)
		if fits && strings.Count(m.path[start:end], "/") == strings.Count(t.text, "/") {
			visit(end)
		}
	default:
		name, _, _ := strings.Cut(rest, "/")
		for i := range name {
			visit(start + i)
		}
		visit(start + len(name))
	}
}

var (
	wholeNumber   = regexp.MustCompile(`^-?[0-9]+$`)
	decimalNumber = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?$`)
)

// accepts reports whether a text has a field's form.
func (t token) accepts(text string) bool {
	switch t.text {
	case "":
		return text != ""
	case intForm:
		return wholeNumber.MatchString(text)
	case floatForm:
		return decimalNumber.MatchString(text)
	}
	fits, _ := path.Match(t.text, text) // the glob has been checked
	return fits && text != ""
}
