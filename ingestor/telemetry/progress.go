package telemetry

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// Progress is a bar with rate and time left, on a terminal that logs share. A nil
// Progress shows nothing.
type Progress struct {
	terminal io.Writer
	mu       sync.Mutex
	bar      *progressbar.ProgressBar
	left     int64
}

// NewProgress returns a bar that is not shown until Start.
func NewProgress(terminal io.Writer) *Progress { return &Progress{terminal: terminal} }

// Start shows the bar, for that many bytes of work.
func (p *Progress) Start(total int64) {
	if p.Stop(); total > 0 {
		p.show(total, "ingesting", progressbar.OptionShowBytes(true), progressbar.OptionSetPredictTime(true),
			progressbar.OptionSetWidth(24), progressbar.OptionThrottle(100*time.Millisecond))
	}
}

// Announce names work that has no measure, in the bar's place.
func (p *Progress) Announce(work string) {
	p.Stop()
	p.show(-1, work, progressbar.OptionSetElapsedTime(false), progressbar.OptionSetSpinnerChangeInterval(0))
}

func (p *Progress) show(total int64, work string, options ...progressbar.Option) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.left = max(total, 0)
	p.bar = progressbar.NewOptions64(total, append(options, progressbar.OptionSetWriter(p.terminal),
		progressbar.OptionSetDescription(work), progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionClearOnFinish())...)
}

// Add advances the bar.
func (p *Progress) Add(bytes int64) {
	p.with(func() {
		bytes = min(bytes, p.left) // the total was an estimate
		p.left -= bytes
		_ = p.bar.Add64(bytes)
	})
}

// Stop removes the bar.
func (p *Progress) Stop() {
	p.with(func() {
		_ = p.bar.Finish()
		p.bar = nil
	})
}

// Write prints a log line in the bar's place; the bar comes back below it.
func (p *Progress) Write(line []byte) (int, error) {
	p.with(func() { _ = p.bar.Clear() })
	return p.terminal.Write(line)
}

func (p *Progress) with(change func()) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		change()
	}
}
