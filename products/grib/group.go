package grib

import (
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/firecube/firecube/ingestor"
	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// maxKeptFields bounds the headers that stay in memory; files beyond are scanned again.
const maxKeptFields = 200_000

// scanAhead is how many files are scanned at once, which is mostly waiting.
const scanAhead = 16

// Group leaves out the files that hold no wanted field, and shows the arrangement the others
// before any is stored. A file that comes with a note is stored already, and is not read.
func (p *Product) Group(ctx ingestor.Context, files []ingestor.Item) ([]ingestor.Item, error) {
	files = slices.Clone(files)
	if slices.ContainsFunc(files, func(file ingestor.Item) bool { return !isIndex(file) }) {
		files = slices.DeleteFunc(files, isIndex)
	}
	arranged, scanned, kept := p.newArrangement(), map[string]scan{}, 0
	var unreadable, strangers []ingestor.Item
	for i, s := range p.scanNew(ctx, files) {
		switch {
		case s.err == nil && len(s.fields) == 0: // the filter keeps nothing of it
		case s.err == nil:
			files[i].Note = arranged.add(s.fields)
		case isStranger(s.file.Name, s.err):
			strangers = append(strangers, s.file)
		default: // Dataset will say why, and on_error decides what follows
			unreadable = append(unreadable, s.file)
			continue
		}
		kept += len(s.fields)
		if kept <= maxKeptFields {
			scanned[s.file.URI] = s
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	arranged.finish()
	p.downloads.reset()
	p.mutex.Lock()
	firstLook := p.scanned == nil
	p.arranged, p.scanned = arranged, scanned
	p.mutex.Unlock()

	noted := slices.DeleteFunc(slices.Clone(files), func(file ingestor.Item) bool { return file.Note == "" })
	items := append(arranged.items(noted), unreadable...)
	switch {
	case len(items) == 0 && len(strangers) > 0 && len(strangers) == len(files):
		return strangers[:1], nil
	case len(items) == 0:
		return nil, errNoMatch
	case len(strangers) > 0 && firstLook:
		ctx.Logger().Info("passed over files that are not GRIB", "count", len(strangers), "first", strangers[0].Name)
	}
	return items, nil
}

// scanNew scans the files that have no note, and yields them in order with their indexes.
func (p *Product) scanNew(ctx ingestor.Context, files []ingestor.Item) iter.Seq2[int, scan] {
	var fresh []int
	for i, file := range files {
		if file.Note == "" {
			fresh = append(fresh, i)
		}
	}
	return func(yield func(int, scan) bool) {
		for some := range slices.Chunk(fresh, scanAhead) {
			scans := make([]scan, len(some))
			var scanning sync.WaitGroup
			for j, i := range some {
				scanning.Go(func() {
					defer func() {
						if cause := recover(); cause != nil { // Dataset meets it again, where the engine reports it
							scans[j] = scan{file: files[i], err: fmt.Errorf("%v", cause)}
						}
					}()
					fields, err := p.scan(ctx, files[i])
					scans[j] = scan{files[i], fields, err}
				})
			}
			scanning.Wait()
			for j, i := range some {
				if ctx.Err() != nil || !yield(i, scans[j]) {
					return
				}
			}
		}
	}
}

// isIndex is true of the files that come one for each GRIB file, which are passed over unread.
func isIndex(file ingestor.Item) bool {
	endings := []string{".idx", ".index", ".inv", ".gbx9", ".md5", ".sha1", ".sha256", ".sha512"}
	return slices.Contains(endings, strings.ToLower(path.Ext(file.Name)))
}

// isStranger tells a README or a list of checksums from a GRIB file whose download failed.
func isStranger(name string, err error) bool {
	name = strings.ToLower(name)
	others := []string{
		".ctl", ".ncx4", ".json", ".xml", ".txt", ".md", ".html", ".pdf", ".log", ".nc", ".png", ".sh", ".py",
		".md5sum", ".sha256sum", ".sig", ".asc",
	}
	namesGRIB := strings.Contains(name, "grb") || strings.Contains(name, "grib")
	looksLikeGRIB := namesGRIB && !strings.HasPrefix(name, "readme")
	return errors.Is(err, gribfile.ErrNotGRIB) && (!looksLikeGRIB || slices.Contains(others, path.Ext(name)))
}
