package web

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/firecube/firecube/storage"
)

// DefaultRequests is how many requests a host gets at once, unless its settings say otherwise.
const DefaultRequests = storage.Requests / 4

// Host is the settings of one web server.
type Host struct {
	// Token is sent as a bearer token, in place of any login in .netrc.
	Token string
	// Requests is the most that are under way at once.
	Requests int
}

// hosts is a client's transport and its cookie jar. Each step of a redirect passes through
// both, and gets only what belongs to the host that it goes to.
type hosts struct {
	settings map[string]Host
	netrc    func() (netrcFile, error)

	mutex sync.Mutex
	known map[string]*host
}

// host is what a client keeps for one scheme, name and port.
type host struct {
	authorization string
	cookies       http.CookieJar
	// slots holds a value for each request that is under way.
	slots chan struct{}
	first sync.Once

	mutex       sync.Mutex
	pausedUntil time.Time
}

func newHosts(settings map[string]Host) *hosts {
	return &hosts{settings: settings, netrc: sync.OnceValues(readNetrc), known: map[string]*host{}}
}

// hostName is a host as the settings name it: in lower case, and without a default port.
func hostName(address *url.URL) string {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return strings.TrimSuffix(strings.ToLower(address.Host), defaultPort)
}

func origin(address *url.URL) string { return address.Scheme + "://" + hostName(address) }

func (h *hosts) of(address *url.URL) *host {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if known := h.known[origin(address)]; known != nil {
		return known
	}
	cookies, _ := cookiejar.New(nil) // it never fails
	fresh := &host{cookies: cookies}
	fresh.slots = make(chan struct{}, cmp.Or(h.settings[hostName(address)].Requests, DefaultRequests))
	if isPrivate(address) {
		fresh.authorization = h.authorization(address)
	}
	h.known[origin(address)] = fresh
	return fresh
}

func (h *hosts) SetCookies(address *url.URL, cookies []*http.Cookie) {
	h.of(address).cookies.SetCookies(address, cookies)
}

func (h *hosts) Cookies(address *url.URL) []*http.Cookie {
	return h.of(address).cookies.Cookies(address)
}

func (h *hosts) RoundTrip(request *http.Request) (*http.Response, error) {
	to := h.of(request.URL)
	if err := to.enter(request.Context()); err != nil {
		return nil, err
	}
	if to.authorization != "" && request.Header.Get("Authorization") == "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", to.authorization)
	}
	response, err := transport().RoundTrip(request)
	if err != nil {
		to.leave()
		return nil, err
	}
	response.Body = &slotBody{response.Body, response.ContentLength, sync.OnceFunc(to.leave)}
	return response, nil
}

// enter waits for a slot, and for the end of any pause.
func (h *host) enter(ctx context.Context) error {
	select {
	case h.slots <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	for wait := h.pauseLeft(); wait > 0; wait = h.pauseLeft() {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			h.leave()
			return ctx.Err()
		}
	}
	return nil
}

func (h *host) leave() { <-h.slots }

// pause holds back every request to the host, since its limit is on all of them.
func (h *host) pause(length time.Duration) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if until := time.Now().Add(length); until.After(h.pausedUntil) {
		h.pausedUntil = until
	}
}

func (h *host) pauseLeft() time.Duration {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return time.Until(h.pausedUntil)
}

// retryAfter returns the pause that a busy server asks for, in seconds or as a date (RFC 9110, 10.2.3).
func retryAfter(response *http.Response) (pause time.Duration, asked bool) {
	const shortest = 100 * time.Millisecond
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode != http.StatusServiceUnavailable {
		return 0, false
	}
	text := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, shortest), true
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0, false
	}
	// The server's clock may differ from ours.
	now, err := http.ParseTime(response.Header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(until.Sub(now), shortest), true
}

// slotBody keeps its request's slot until it is closed.
type slotBody struct {
	io.ReadCloser
	length int64
	leave  func()
}

func (b *slotBody) Close() error {
	// A connection serves the next request only if its reply has been read to the end.
	const worthReading = 4 << 10
	defer b.leave()
	if b.length >= 0 && b.length <= worthReading {
		_, _ = io.Copy(io.Discard, b.ReadCloser)
	}
	return b.ReadCloser.Close()
}
