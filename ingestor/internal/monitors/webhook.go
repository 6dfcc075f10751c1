package monitors

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/firecube/firecube/ingestor"
)

type webhook struct {
	URL     string        `option:"url" required:"true" secret:"true" help:"The http or https address to post to."`
	Token   string        `option:"token" secret:"true" help:"Sent as a bearer token."`
	Timeout time.Duration `option:"timeout" default:"5s" help:"How long to wait for an answer. After no answer, only a run's end is posted for a minute."`
	StageChoice

	quietUntil atomic.Int64
}

func (w *webhook) Validate() error {
	address, err := url.Parse(w.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return errors.New("url: want an address that starts with http:// or https://")
	}
	return w.check()
}

func (w *webhook) Notify(run ingestor.Context, event ingestor.Event) error {
	// A server that is down must not cost every batch the timeout.
	if event.Stage != ingestor.AfterRun && time.Now().Unix() < w.quietUntil.Load() {
		return nil
	}
	body, err := w.encode(event)
	if body == nil || err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(run), w.Timeout) // an interrupted run is news too
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(body))
	if err != nil {
		return errors.Unwrap(err)
	}
	request.Header.Set("Content-Type", "application/json")
	if w.Token != "" {
		request.Header.Set("Authorization", "Bearer "+w.Token)
	}
	// Following a redirect would turn the POST into a GET, and lose the event unnoticed.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		if ctx.Err() != nil {
			w.quietUntil.Store(time.Now().Add(time.Minute).Unix())
		}
		return fmt.Errorf("webhook: %w", errors.Unwrap(err)) // the outer error quotes the URL
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("webhook: the server answered %s", response.Status)
	}
	return nil
}
