package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/series"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/web"
)

// ErrEmptySeries begins the error of a pattern that leads to no file.
var ErrEmptySeries = errors.New("nothing was found of the series")

// Absence tells of the files of a series that are not there.
type Absence struct {
	// Count includes the Forbidden ones. A bucket that may not be listed forbids what it does not have.
	Count, Forbidden int
	// First is the earliest, without its query.
	First string
	// Overtaken says that one time has no file at all, while a later one has. LacksStart says so of the first.
	Overtaken, LacksStart bool
}

// seriesSearch is the look at the addresses of one pattern.
type seriesSearch struct {
	*discovery
	// identities counts the URLs that would share each identity.
	identities map[string]int

	mutex  sync.Mutex
	absent map[string]error
}

// findSeries returns the files of a pattern that are there. It lists only where the pattern asks for that.
func (d *discovery) findSeries(ctx context.Context, input string) ([]file, error) {
	pattern, err := series.Parse(input)
	if err != nil {
		return nil, fmt.Errorf("an input: %w", err)
	}
	addresses, err := pattern.Expand(d.query.Series)
	if err != nil {
		return nil, err
	}
	s := &seriesSearch{discovery: d, identities: map[string]int{}, absent: map[string]error{}}
	for _, address := range addresses {
		at, err := drivers.Parse(address.Location)
		if err != nil {
			return nil, fmt.Errorf("an input: %w", err)
		}
		s.identities[identityOf(at, address.Location)]++
	}
	// One failure ends the search, or a server that is down would be waited for at each address.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	find := func(address series.Address) ([]file, error) {
		found, err := s.find(ctx, address.Location)
		if err != nil {
			stop(err)
		}
		return found, nil
	}
	var files []file
	if d.query.Sample > 0 {
		files = sample(addresses, find, d.query.Sample)
	} else {
		files, _ = gather(addresses, find)
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return files, s.report(addresses)
}

// sample returns some of the first files that are there.
func sample(addresses []series.Address, find func(series.Address) ([]file, error), size int) (files []file) {
	for some := range slices.Chunk(addresses, parallelism) {
		found, _ := gather(some, find)
		slices.SortFunc(found, func(a, b file) int { return strings.Compare(a.URI, b.URI) })
		if files = append(files, found...); len(files) >= size {
			return files[:size]
		}
	}
	return files
}

func identityOf(at drivers.Location, location string) string {
	if !at.IsURL() {
		return at.URI()
	}
	address, _ := url.Parse(location) // drivers.Parse has done so too
	return urlIdentity(at, address, grantsAccess)
}

func (s *seriesSearch) find(ctx context.Context, location string) ([]file, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	found, err := s.look(ctx, location)
	if errors.Is(err, web.ErrForbidden) && isSigned(location) {
		return nil, fmt.Errorf("%w; its signature may have expired, so give a new one", err)
	}
	inBucket := !isWebOrLocal(location) && errors.Is(err, fs.ErrPermission)
	isEmpty := err == nil && len(found.files) == 0
	if isEmpty || errors.Is(err, storage.ErrNotFound) || errors.Is(err, web.ErrForbidden) || inBucket {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.absent[location] = err
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return s.itemsOf(ctx, found)
}

// isSigned reports whether a URL carries its own login.
func isSigned(location string) bool {
	address, _ := url.Parse(location) // drivers.Parse has done so too
	query := address.Query()
	for name := range query {
		if grantsAccess(query, name) {
			return true
		}
	}
	return address.User != nil
}

func isWebOrLocal(location string) bool {
	at := drivers.Location{Type: drivers.Type(location)}
	return at.IsURL() || at.Type == drivers.Local
}

func (s *seriesSearch) look(ctx context.Context, location string) (listing, error) {
	at, _ := drivers.Parse(location) // findSeries has checked it
	if at.IsURL() {
		return s.lookAtURL(ctx, at, location)
	}
	isFolder := strings.HasSuffix(location, "/") || hasEnding(location, s.query.Folders)
	if at.Type == drivers.Local || isFolder || strings.ContainsAny(at.Path, "*?[") {
		return s.listInput(ctx, location)
	}
	uri, name := at.URI(), path.Base(at.Path)
	if item, isStored := s.stored(uri, name); isStored {
		return single(item, uri), nil
	}
	info, err := s.stat(ctx, ingestor.Item{URI: uri})
	if err != nil {
		return listing{}, err
	}
	return s.alone(ctx, itemOf(uri, name, info), uri)
}

func (s *seriesSearch) lookAtURL(ctx context.Context, at drivers.Location, location string) (listing, error) {
	uri := identityOf(at, location)
	if s.identities[uri] > 1 {
		uri += fmt.Sprintf("%s%016x", variantMark, xxh3.HashString(location))
	}
	address, _ := url.Parse(location)
	if item, isStored := s.stored(uri, nameOf(address)); isStored {
		s.addresses.set(uri, location)
		return single(item, uri), nil
	}
	found, err := s.visitInput(ctx, at, location)
	if err != nil {
		return listing{}, err
	}
	found.uri = uri
	s.urls.set(uri, found)
	return single(itemOf(uri, found.name, found.info), uri), nil
}

// stored returns a file as the product has recorded it. An archive of several files may be stored only in part.
func (s *seriesSearch) stored(uri, name string) (ingestor.Item, bool) {
	recorded := uri
	if packing, stem := packingOf(name); packing != nil && packing.single() {
		recorded += "!/" + stem
	}
	if s.query.Stored == nil {
		return ingestor.Item{}, false
	}
	version, isStored := s.query.Stored(recorded)
	return itemOf(uri, name, version), isStored
}

// report tells the query of the absent files, and refuses a series that has no other.
func (s *seriesSearch) report(addresses []series.Address) error {
	var absence Absence
	var firstCause error
	present := map[time.Time]bool{}
	var latest time.Time
	for _, address := range addresses {
		cause, isAbsent := s.absent[address.Location]
		if !isAbsent {
			present[address.Time], latest = true, address.Time
			continue
		}
		if absence.Count++; absence.Count == 1 {
			at, _ := drivers.Parse(address.Location)
			absence.First, firstCause = asTyped(at), cause
		}
		if errors.Is(cause, fs.ErrPermission) {
			absence.Forbidden++
		}
	}
	for _, address := range addresses {
		absence.Overtaken = absence.Overtaken || !present[address.Time] && address.Time.Before(latest)
	}
	if absence.Count == len(addresses) {
		return nothingFound(absence, firstCause)
	}
	absence.LacksStart = !present[addresses[0].Time]
	if absence.Count > 0 && s.query.Absent != nil {
		s.query.Absent(absence)
	}
	return nil
}

func nothingFound(absence Absence, cause error) error {
	err := fmt.Errorf("%w: none of the %d files is there, beginning with %s; "+
		"check the pattern, --series-start and --series-step", ErrEmptySeries, absence.Count, absence.First)
	if errors.Is(cause, fs.ErrPermission) {
		return fmt.Errorf("%w, and the login (%w)", err, cause)
	}
	return err
}
