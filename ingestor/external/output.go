package external

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/firecube/firecube/ingestor/external/internal/wire"
)

// afterGreeting is a plugin's output from its greeting on. What comes before was
// printed while it started.
type afterGreeting struct {
	source  *bufio.Reader
	skipped io.Writer
	greeted bool
}

func (a *afterGreeting) Read(dst []byte) (int, error) {
	for !a.greeted {
		line, err := a.source.ReadSlice('\n')
		if version, found := strings.CutPrefix(strings.TrimSpace(string(line)), wire.Greeting); found {
			if version != strconv.Itoa(wire.Version) {
				return 0, fmt.Errorf("it speaks protocol %s and this firecube speaks %d; update the older of the two",
					version, wire.Version)
			}
			a.greeted = true
			break
		}
		_, _ = a.skipped.Write(line)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return 0, err
		}
	}
	return a.source.Read(dst)
}

const (
	keptLines   = 100
	longestLine = 64 << 10
)

// transcript takes what a plugin prints: it logs each line, and keeps the last for a crash report.
type transcript struct {
	emit func(line string)

	mutex   sync.Mutex
	partial string
	lines   []string
	muted   bool
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.partial += string(text)
	for {
		line, rest, whole := strings.Cut(t.partial, "\n")
		if !whole && len(line) < longestLine {
			return len(text), nil
		}
		t.partial = rest
		t.add(strings.TrimRight(line, "\r"))
	}
}

func (t *transcript) add(line string) {
	switch {
	case line == "":
	case !t.muted:
		t.emit(line)
		t.lines = append(t.lines[max(0, len(t.lines)-keptLines+1):], line)
	case len(t.lines) < 4*keptLines:
		t.lines = append(t.lines, line)
	}
}

// mute keeps what follows, a dump of stacks, for the report alone.
func (t *transcript) mute() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.muted, t.lines = true, t.lines[max(0, len(t.lines)-5):]
}

func (t *transcript) last() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.add(t.partial)
	t.partial = ""
	return strings.Join(t.lines, "\n")
}
