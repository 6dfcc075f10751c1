package grib

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	gribfile "github.com/firecube/firecube/products/formats/grib"
	"github.com/firecube/firecube/storage"
)

// maxIndex bounds an index. That of a large ensemble has a few megabytes.
const maxIndex = 64 << 20

// selects reports whether a remote file is better read in parts, as it also is by a dry run, which needs
// only headers. A cube of the first release has other names than the indexes lead to.
func (p *Product) selects(ctx ingestor.Context) bool {
	return (len(p.Filter.conditions)+len(p.Variables) > 0 || ctx.Run().DryRun) && p.former == nil
}

// open returns a file, and whether each read of it is a download of just those bytes.
func open(ctx ingestor.Context, item ingestor.Item, selects bool) (_ ingestor.File, inParts bool, _ error) {
	if fetcher := ingestor.FetcherOf(ctx); fetcher != nil && selects {
		if file, err := fetcher.OpenParts(ctx, item); !errors.Is(err, errors.ErrUnsupported) {
			return file, true, err
		}
	}
	file, err := ctx.Open(item)
	return file, false, err
}

// scanParts returns at least the selected fields of a remote file. Without a sound index it reads every header.
func (p *Product) scanParts(ctx ingestor.Context, item ingestor.Item, file ingestor.File) ([]*gribfile.Field, error) {
	var fields []*gribfile.Field
	lines, err := p.readIndex(ctx, item)
	if err == nil && lines != nil {
		if fields, err = gribfile.ScanIndexed(file, file.Size(), lines, p.mayWant); err == nil {
			return fields, nil
		}
	}
	if err != nil && ctx.Err() == nil {
		ctx.Logger().Warn("an index is stale or unreadable, so every header is read", "item", item.URI, "reason", err)
	}
	return gribfile.ScanHeaders(file, file.Size())
}

// readIndex returns nil if a file has none. It asks first for the name that the last index had.
func (p *Product) readIndex(ctx ingestor.Context, item ingestor.Item) ([]gribfile.Line, error) {
	stem := strings.TrimSuffix(item.Name, path.Ext(item.Name))
	names := slices.Compact([]string{item.Name + ".idx", stem + ".index", item.Name + ".index"})
	fetcher, usual := ingestor.FetcherOf(ctx), int(p.usualIndex.Load())
	for try := range names {
		i := (usual + try) % len(names)
		index, err := fetcher.Fetch(ctx, ingestor.Request{Location: fetcher.Beside(item, names[i]), Limit: maxIndex})
		if errors.Is(err, storage.ErrNotFound) || errors.Is(err, fs.ErrPermission) {
			continue
		}
		var lines []gribfile.Line
		if err == nil {
			lines, err = gribfile.ParseIndex(index.Content)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", names[i], err)
		}
		p.usualIndex.Store(int32(i))
		return lines, nil
	}
	return nil, nil
}

// mayWant is false only if an index shows that a field is not selected.
func (p *Product) mayWant(line gribfile.Line) bool {
	keys := possibleKeys(line)
	for _, c := range p.Filter.conditions {
		possible, isKnown := keys[c.key]
		// An index may have a name for a parameter that our tables only number.
		isNumbered := slices.ContainsFunc(c.values, func(want string) bool { return strings.Contains(want, "param_") })
		if isKnown && !c.negated && !isNumbered && !slices.ContainsFunc(possible, c.accepts) {
			return false
		}
	}
	mayBe := func(name string) bool { return p.mayBeVariable(line, name) }
	return len(p.Variables) == 0 || slices.ContainsFunc(slices.Concat(p.Variables, p.Inputs()), mayBe)
}

// possibleKeys returns the values that a field may have, for those of a filter's keys that its line tells of.
func possibleKeys(line gribfile.Line) map[string][]any {
	keys := map[string][]any{}
	add := func(key string, values ...any) { keys[key] = append(keys[key], values...) }
	for _, parameter := range line.Parameters {
		add("shortName", parameter.ShortName, parameter.Name)
		add("cfVarName", parameter.Name)
		add("name", parameter.LongName)
		add("paramId", parameter.ID)
	}
	for _, code := range line.Codes {
		for i, key := range codeKeys[2] {
			add(key, code[i])
		}
	}
	if line.LevelKind != "" {
		add("typeOfLevel", line.LevelKind)
	}
	if line.Level != nil {
		add("level", *line.Level)
	}
	if line.Step != nil {
		add("step", *line.Step)
	}
	if line.Member != nil {
		add("number", *line.Member)
	}
	return keys
}

// mayBeVariable goes by a variable's name being its parameter's with suffixes. Any other name may be a group's.
func (p *Product) mayBeVariable(line gribfile.Line, variable string) bool {
	byLevels := slices.Contains(p.Groups, byLevel) ||
		p.recalled.Catalog != nil && slices.Contains(p.recalled.Catalog.Naming.Groups, byLevel)
	if line.Parameters == nil || byLevels && !strings.Contains(strings.Trim(variable, "/"), "/") {
		return true
	}
	isParameter := false
	words := strings.Split(path.Base(variable), "_")
	for i := range words {
		name := strings.Join(words[:i+1], "_")
		if slices.ContainsFunc(line.Parameters, func(own *gribfile.Parameter) bool { return own.Name == name }) {
			return true
		}
		isParameter = isParameter || gribfile.IsParameterName(name)
	}
	return !isParameter
}
