package kinds

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// Status is a monitor.
type Status struct {
	Path string `option:"path" required:"true" help:"The file to write."`
}

// Notify acts on the end of a run only.
func (s *Status) Notify(_ ingestor.Context, event ingestor.Event) error {
	if event.Stage != ingestor.AfterRun {
		return nil
	}
	return writeFile(s.Path, fmt.Appendf(nil, "%d stored: %s\n", event.Rows, cmp.Or(event.Error, "ok")))
}

// MinSize is a hook.
type MinSize struct {
	Size ingestor.ByteSize `option:"size" default:"1" help:"The least size of a whole file."`
}

// Hook filters what was discovered.
func (m *MinSize) Hook(ctx ingestor.Context, event ingestor.Event) ([]ingestor.Item, error) {
	if event.Stage != ingestor.AfterDiscovery {
		return event.Items, nil
	}
	isSmall := func(item ingestor.Item) bool { return item.Size < int64(m.Size) }
	whole := slices.DeleteFunc(slices.Clone(event.Items), isSmall)
	ctx.Telemetry().Count("small_files", float64(len(event.Items)-len(whole)))
	return whole, nil
}

// Orbit is a mark type for names such as orbit_9.nc and orbit_10.nc, which do not sort as text.
type Orbit struct{}

// Mark pads the number, since marks are compared as text.
func (*Orbit) Mark(_ ingestor.Context, item ingestor.Item) (string, error) {
	numbers := regexp.MustCompile(`\d+`).FindAllString(strings.TrimSuffix(item.Name, filepath.Ext(item.Name)), -1)
	if len(numbers) == 0 {
		return "", errors.New("its name has no orbit number")
	}
	return fmt.Sprintf("%020s", numbers[len(numbers)-1]), nil
}

// MarkFolder is a mark store.
type MarkFolder struct {
	Folder string `option:"folder" required:"true" help:"Where the marks go."`
}

func (m *MarkFolder) path(ctx ingestor.Context) string {
	return filepath.Join(m.Folder, url.QueryEscape(ctx.Run().Product)+".mark")
}

// LoadMark returns "" before the first run.
func (m *MarkFolder) LoadMark(ctx ingestor.Context) (string, error) {
	mark, err := os.ReadFile(m.path(ctx))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return string(mark), err
}

// SaveMark is called after each commit.
func (m *MarkFolder) SaveMark(ctx ingestor.Context, mark string) error {
	return writeFile(m.path(ctx), []byte(mark))
}
