package source

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/drivers"
)

// A URL's identity is its address, and a hash of its query that does not reveal it. Parameters that
// only grant access are left out, since they change while the file does not.

// signature is a scheme of signed URLs. Its parameters have other meanings in a URL that lacks the proof.
type signature struct{ proof, parameters *regexp.Regexp }

func names(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)^(` + pattern + `)$`) }

var signatures = sync.OnceValue(func() []signature {
	const credentials = `token|(access|auth|api|private)[_-]?token|api[_-]?key`
	return []signature{
		{names(`x-amz-signature`), names(`x-amz-.*`)},
		{names(`x-goog-signature`), names(`x-goog-.*`)},
		// These are the older schemes of S3 and Google, and those of content networks.
		{names(`signature`), names(`signature|expires|policy|key-pair-id|.*access(key)?id|.*security-token`)},
		{names(`sig`), names(`sig|s[eiprstv]|spr|srt|sip|ses|sdd|s[auc]o?id|sk[a-z]{1,3}`)},
		{names(credentials), names(credentials + `|expires`)},
	}
})

// formerlyLeftOut matches what format 1 left out of an identity, whether or not the URL was signed.
var formerlyLeftOut = sync.OnceValue(func() *regexp.Regexp {
	return names(`x-amz-.*|x-goog-.*|sig|s[eipstv]|spr|sr|sk[a-z]{1,3}|expires|policy|key-pair-id|` +
		`.*(signature|token|accesskeyid|accessid|api_?key)`)
})

func grantsAccess(query url.Values, name string) bool {
	for _, scheme := range signatures() {
		if !scheme.parameters.MatchString(name) {
			continue
		}
		for other := range query {
			if scheme.proof.MatchString(other) {
				return true
			}
		}
	}
	return false
}

func urlIdentity(at drivers.Location, address *url.URL, leftOut func(query url.Values, name string) bool) string {
	text := address.RawQuery
	if query, err := url.ParseQuery(text); err == nil {
		kept := maps.Clone(query)
		maps.DeleteFunc(kept, func(name string, _ []string) bool { return leftOut(query, name) })
		text = kept.Encode()
	}
	if text == "" {
		return at.URI()
	}
	return fmt.Sprintf("%s#%016x", at.URI(), xxh3.HashString(text))
}

func formerIdentity(at drivers.Location, address *url.URL) string {
	return urlIdentity(at, address, func(_ url.Values, name string) bool { return formerlyLeftOut().MatchString(name) })
}

// FormerURI returns the URI that format 1 gave an item.
func (s *Source) FormerURI(item ingestor.Item) string {
	outermost := s.outermost(item).URI
	if file, isURL := s.urls.get(outermost); isURL && file.former != "" {
		return file.former + strings.TrimPrefix(item.URI, outermost)
	}
	return item.URI
}

// variantMark follows an identity that a run's inputs share although they are different files, as
// when a token names the file. What comes after it tells them apart.
const variantMark = "#variant-"

func withoutVariant(uri string) string {
	identity, variant, _ := strings.Cut(uri, variantMark)
	if _, member, isPacked := strings.Cut(variant, "!/"); isPacked {
		return identity + "!/" + member
	}
	return identity
}
