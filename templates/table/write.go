package table

import (
	"fmt"
	"io"
	"iter"
	"path"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/templates/table/delta"
	"github.com/firecube/firecube/templates/table/part"
)

const (
	// partSize ends a part. Replacing one item rewrites no more than that needlessly.
	partSize = 64 << 20
	// maxRowGroups is below the format's limit, and maxChunks bounds a wide table's footer.
	maxRowGroups = 10_000
	maxChunks    = 50_000
	// maxGroupSize bounds a row group in memory.
	maxGroupSize = 32 << 20
	// maxPath is within S3's and macOS's limits. A part that cannot be moved after its commit would block the table.
	maxPath = 1000
	// partName has a part's place and its number.
	partName = "part-%07d-%07d.parquet"
)

// rowGroup is frames of one folder and one schema.
type rowGroup struct {
	folder string
	schema *frame.Schema
	frames []frame.Frame
}

func (c *change) groupSize() int64 {
	if c.job.MemoryLimit <= 0 {
		return maxGroupSize
	}
	return min(maxGroupSize, c.job.MemoryLimit/8)
}

// rowGroups gathers one folder's frames, and reports whether more are wanted.
func (c *change) rowGroups(folder string, source frames, maxRows int, yield func(rowGroup, error) bool) bool {
	var pending []frame.Frame
	rows, size := 0, int64(0)
	flush := func() bool {
		schema, conformed, err := c.schema.Conform(c.job.Context, pending...)
		if err == nil {
			c.adopt(schema, "")
		}
		pending, rows, size = nil, 0, 0
		return yield(rowGroup{folder, schema, conformed}, err) && err == nil
	}
	for f, err := range source {
		if err != nil {
			yield(rowGroup{}, err)
			return false
		}
		all := f.Size()
		step := f.Len/int(max(1, all/c.groupSize())) + 1
		for start := 0; start < f.Len; {
			next, end := f, min(f.Len, start+min(step, maxRows-rows))
			if end-start < f.Len {
				next = f.Slice(start, end)
			}
			pending = append(pending, next)
			rows += next.Len
			size += all * int64(next.Len) / int64(f.Len)
			start = end
			if (rows == maxRows || size >= c.groupSize()) && !flush() {
				return false
			}
		}
	}
	return rows == 0 || flush()
}

// writeParts stages rows as new parts, which take the places of those they replace.
func (c *change) writeParts(source frames, replaced []*partFile) (written []*partFile, err error) {
	next, stop := iter.Pull2(func(yield func(rowGroup, error) bool) {
		err := c.eachPartition(source, func(folder string, rows frames) bool {
			return c.rowGroups(folder, rows, c.template.RowGroupSize, yield)
		})
		if err != nil {
			yield(rowGroup{}, err)
		}
	})
	defer stop()
	group, err, more := next()
	for more && err == nil {
		place := c.next.Part
		if len(replaced) > 0 {
			place = replaced[min(len(written), len(replaced)-1)].Place
		}
		p, folder := c.newPart(group.folder, place), group.folder
		p.schema = group.schema
		written = append(written, p)
		groups := min(maxRowGroups, max(1, maxChunks/max(1, len(p.schema.Fields))))
		// A fault of the rows is kept apart from those of the store.
		storeErr := c.writePart(p, func(w *partWriter) error {
			belongs := func() bool { return more && group.folder == folder && group.schema == p.schema }
			for n := 0; belongs() && w.Size() < partSize && n < groups; n++ {
				if err := w.add(group.frames); err != nil {
					return err
				}
				clear(group.frames) // the iterator would hold them until the next group is whole
				if group, err, more = next(); err != nil {
					return err
				}
			}
			return nil
		})
		if err == nil {
			err = storeErr
		}
	}
	return written, err
}

func (c *change) newPart(folder string, place int64) *partFile {
	key := path.Join(folder, fmt.Sprintf(partName, place, c.next.Part))
	c.next.Part++
	return &partFile{Part: Part{Key: key, Place: place}, schema: c.schema, staged: c.run.StagingKey()}
}

func isPartName(name string) bool {
	var place, number int64
	_, err := fmt.Sscanf(name, "part-%d-%d.parquet", &place, &number)
	return err == nil && name == fmt.Sprintf(partName, place, number)
}

// partWriter writes a part and keeps its record.
type partWriter struct {
	*part.Writer
	change *change
	file   *partFile
	times  timeRange
	// fields are the columns as the file has them.
	fields []arrow.Field
	// statistics is nil unless the table is a Delta table.
	statistics *delta.Statistics
}

func (w *partWriter) add(frames []frame.Frame) error {
	column := w.change.layout.timeOf(w.file.schema)
	for i, f := range frames {
		w.file.Rows += int64(f.Len)
		w.file.Items = frame.AppendShares(w.file.Items, f.Owners...)
		w.times.cover(column, f)
		if w.statistics != nil {
			frames[i] = delta.WithEmptyColumns(f, w.file.schema.Fields, w.fields)
			w.statistics.Add(frames[i], w.change.layout.searchedColumns(w.file.schema))
		}
	}
	return w.WriteRowGroup(w.change.job.Context, w.change.job.Workers, frames)
}

// searchedColumns are those by which readers can skip whole parts: the time, and what the folders are named after.
func (l Layout) searchedColumns(schema *frame.Schema) []int {
	columns := []int{l.timeOf(schema)}
	for _, level := range l.levels(schema) {
		columns = append(columns, level.column)
	}
	slices.Sort(columns)
	return slices.DeleteFunc(slices.Compact(columns), func(column int) bool {
		return column < 0 || !delta.CanBound(schema.Fields[column])
	})
}

func (c *change) writePart(p *partFile, fill func(*partWriter) error) error {
	if len(c.job.Store.URI())+len(p.Key) > maxPath {
		return fmt.Errorf("the path of %s would be longer than %d bytes; "+
			"partition by fewer columns, or use a shorter target", p.Key, maxPath)
	}
	settings := part.Settings{SplitFloats: c.layout.FloatEncoding == "byte_stream_split"}
	if len(c.layout.Geometry) > 0 && p.schema.Index(geometryColumn) >= 0 {
		settings.Notes = map[string]string{"geo": c.layout.geoMetadata()}
	}
	return c.run.Writer().Stream(c.job.Context, p.staged, func(out io.Writer) (err error) {
		w := &partWriter{change: c, file: p, fields: p.schema.Fields}
		if c.template.isDelta() {
			w.fields, w.statistics = delta.StoredFields(w.fields), &delta.Statistics{}
		}
		if w.Writer, err = part.NewWriter(out, w.fields, settings); err != nil {
			return err
		}
		if err := fill(w); err != nil {
			return err
		}
		err = w.Close(c.job.Context)
		p.Bytes, p.Checksum = w.Size(), chunkmanager.Digest(w.Checksum())
		p.TimeMin, p.TimeMax = w.times.spell()
		if w.statistics != nil {
			p.Stats = w.statistics.JSON()
		}
		return err
	})
}
