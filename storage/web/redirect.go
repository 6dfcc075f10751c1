package web

import (
	"errors"
	"net/http"
	"slices"
	"strings"
)

const maxRedirects = 10

var errRedirects = errors.New("the server redirects without end, probably to log in; " +
	"check the login in .netrc, or download the file first")

// harmlessHeaders are our own, which hold no secret.
var harmlessHeaders = []string{"User-Agent", "Accept-Encoding", "Range", "Content-Type"}

// checkRedirect amends the request that a redirect leads to.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= maxRedirects {
		return errRedirects
	}
	first := earlier[0]
	// It would show the next server the query, which may hold a token.
	next.Header.Del("Referer")
	if origin(next.URL) != origin(first.URL) {
		// The library passes these on to another port, and to a subdomain.
		next.Header.Del("Authorization")
		for name := range first.Header {
			if !slices.Contains(harmlessHeaders, name) {
				next.Header.Del(name)
			}
		}
	}
	return keepPost(next, first)
}

// keepPost repeats a POST that is sent on to the same path, as from http to https. The library would
// make a GET of it, and a search would lose its criteria. Only 303 asks for that (RFC 9110, 15.4).
func keepPost(next, first *http.Request) (err error) {
	isSamePath := strings.TrimSuffix(next.URL.Path, "/") == strings.TrimSuffix(first.URL.Path, "/")
	if first.Method != http.MethodPost || !isSamePath || next.Response.StatusCode == http.StatusSeeOther {
		return nil
	}
	next.Method, next.ContentLength, next.GetBody = first.Method, first.ContentLength, first.GetBody
	next.Header.Set("Content-Type", first.Header.Get("Content-Type"))
	next.Body, err = first.GetBody()
	return err
}
