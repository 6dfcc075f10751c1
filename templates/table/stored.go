package table

import (
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/templates/table/delta"
	"github.com/firecube/firecube/templates/table/part"
)

// readParts yields the rows that remain of parts.
func (c *change) readParts(from *opener, parts []*partFile) frames {
	return func(yield func(frame.Frame, error) bool) {
		for _, p := range parts {
			if p.remaining() == 0 {
				continue
			}
			wanted, err := c.readPart(from, p, yield)
			if err != nil {
				yield(frame.Frame{}, p.fault(err))
			}
			if err != nil || !wanted {
				return
			}
		}
	}
}

var errChecksum = errors.New("its checksum is not the one in the log")

func (p *partFile) verify(object storage.Object) error {
	sum, err := part.Checksum(io.NewSectionReader(object, 0, object.Size()))
	if err == nil && sum != uint64(p.Checksum) {
		return errChecksum
	}
	return err
}

func (p *partFile) fault(err error) error {
	if errors.Is(err, errChecksum) || errors.Is(err, storage.ErrNotFound) {
		return fmt.Errorf("%s is damaged: %w; %s", p.Key, err, RepairAdvice)
	}
	return fmt.Errorf("reading %s: %w", p.Key, err)
}

// readPart checks the part first, lest damage be copied under a new checksum.
func (c *change) readPart(from *opener, p *partFile, yield func(frame.Frame, error) bool) (wanted bool, err error) {
	ctx := c.job.Context
	object, err := from.open(p)
	if err != nil {
		return false, err
	}
	defer func() { _ = object.Close() }()
	if err := p.verify(object); err != nil {
		return false, err
	}
	reader, err := part.NewReader(object, object.Size())
	if err != nil {
		return false, err
	}
	for group, row := 0, 0; group < reader.RowGroups(); group++ {
		f, err := reader.ReadRowGroup(ctx, c.job.Workers, group)
		if err != nil {
			return false, err
		}
		if c.template.isDelta() {
			f = delta.WithEmptyColumns(f, p.schema.Fields, p.schema.Fields)
		}
		f.Owners = frame.SliceShares(p.Items, row, row+f.Len)
		kept := p.keptRows(row, f.Len)
		row += f.Len
		if len(kept) < f.Len {
			if f, err = f.Take(ctx, kept); err != nil {
				return false, err
			}
		}
		schema, conformed, err := c.schema.Conform(ctx, f)
		if err != nil {
			return false, err
		}
		c.adopt(schema, p.Key)
		if !yield(conformed[0], nil) {
			return false, nil
		}
	}
	return true, nil
}

func (p *partFile) keptRows(start, rows int) []int32 {
	kept := make([]int32, 0, rows)
	for row := range rows {
		if p.dropped == nil || !bitutil.BitIsSet(p.dropped, start+row) {
			kept = append(kept, int32(row))
		}
	}
	return kept
}

// scanColumns visits some columns of a part, with the number of each frame's first row.
func (c *change) scanColumns(from *opener, p *partFile, columns []int, visit func(f frame.Frame, row int)) (err error) {
	defer func() {
		if err != nil {
			err = p.fault(err)
		}
	}()
	object, err := from.open(p)
	if err != nil {
		return err
	}
	defer func() { _ = object.Close() }()
	reader, err := part.NewReader(object, object.Size())
	if err != nil {
		return err
	}
	if reader.Rows() != p.Rows || len(reader.Fields) != len(p.schema.Fields) {
		return errChecksum
	}
	for group, row := 0, 0; group < reader.RowGroups(); group++ {
		f, err := reader.ReadColumns(c.job.Context, c.job.Workers, group, columns)
		if err != nil {
			return err
		}
		visit(f, row)
		row += f.Len
	}
	return nil
}
