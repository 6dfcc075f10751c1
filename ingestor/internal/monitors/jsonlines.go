package monitors

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/firecube/firecube/ingestor"
)

type jsonLines struct {
	Path string `option:"path" required:"true" help:"The local file to append to."`
	StageChoice
}

func (j *jsonLines) Validate() error { return j.check() }

// Notify opens the file anew, so that it may be rotated, and writes once, so that runs may share it.
func (j *jsonLines) Notify(_ ingestor.Context, event ingestor.Event) error {
	line, err := j.encode(event)
	if line == nil || err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(j.Path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(j.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}
