package storagetest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// Around stands between a driver and its service. It gets every request, and may pass it on.
type Around = func(w http.ResponseWriter, r *http.Request, service http.Handler)

// Proxy serves a service on loopback until the test ends, through around unless that is nil. It returns the URL.
func Proxy(t *testing.T, service http.Handler, around Around) string {
	handler := service
	if around != nil {
		handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { around(w, r, service) })
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// Delayer answers a request with 503, and passes it on when the test says so.
type Delayer struct {
	mutex sync.Mutex
	armed bool
	land  func()
}

// Arm has the next request that changes something delayed.
func (d *Delayer) Arm() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.armed = true
}

// Around is the Delayer's part in a Proxy.
func (d *Delayer) Around(w http.ResponseWriter, r *http.Request, service http.Handler) {
	d.mutex.Lock()
	strikes := d.armed && r.Method != http.MethodGet && r.Method != http.MethodHead
	if strikes {
		body, _ := io.ReadAll(r.Body) // a request that is cut fails when it lands
		late := httptest.NewRequest(r.Method, r.URL.RequestURI(), bytes.NewReader(body))
		late.Host, late.Header = r.Host, r.Header.Clone()
		d.armed, d.land = false, func() { service.ServeHTTP(httptest.NewRecorder(), late) }
	}
	d.mutex.Unlock()
	if strikes {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	service.ServeHTTP(w, r)
}

// Land passes the delayed request on, and reports whether there was one.
func (d *Delayer) Land() bool {
	d.mutex.Lock()
	land := d.land
	d.mutex.Unlock()
	if land != nil {
		land()
	}
	return land != nil
}
