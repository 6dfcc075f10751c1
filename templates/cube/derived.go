package cube

import (
	"encoding/binary"
	"fmt"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// derived returns the source of an array whose values follow from its timeline.
func (c *cube) derived(a *array) ingestor.Reader {
	times := clock{c.steps[a.Axis], a.form}
	if a.Role == intake.Presence {
		return presence{times}
	}
	return times
}

// clock is the source of a time coordinate.
type clock struct {
	steps timeline.Timeline
	form  view.Form
}

func (c clock) Read(region ingestor.Region, dst []byte) error {
	for i, step := range c.steps[region.Start[0]:][:region.Shape[0]] {
		count, err := c.form.Count(step.Time)
		if err != nil {
			return err
		}
		binary.LittleEndian.PutUint64(dst[8*i:], uint64(count))
	}
	return nil
}

// Python Firecube keeps an array that says which steps hold data. Its readers
// select by it, so it is kept up in a cube that was adopted with one.
const (
	presenceName = "firecube_timestamp_state"

	stepPresent = 1
	stepDeleted = 2
	stepFailed  = 3
)

type presence struct{ clock }

func (p presence) Read(region ingestor.Region, dst []byte) error {
	if p.form.Type != ingestor.Uint8 {
		return fmt.Errorf("an item has its own %s; leave it out with drop_variables", presenceName)
	}
	for i, step := range p.steps[region.Start[0]:][:region.Shape[0]] {
		if dst[i] = stepPresent; step.Crew == nil {
			dst[i] = stepDeleted
		}
	}
	return nil
}

// standIn is the source of the gaps of an array that cannot show any. A time is that
// of its step, so that a cell has no length. An integer is NetCDF's default fill value.
type standIn struct {
	*array
	steps timeline.Timeline
}

func (s standIn) Read(region ingestor.Region, dst []byte) error {
	if !s.form.IsTime() {
		codec.Fill(dst, cf.EncodingOf(s.form.Type, ingestor.Attrs{"_FillValue": cf.DefaultFill(s.form.Type)}).Fill())
		return nil
	}
	inner := ingestor.Region{Shape: region.Shape[s.Along+1:]}.Len()
	for i := range region.Len() {
		count, err := s.form.Count(s.form.Round(s.steps[region.Start[s.Along]+i/inner%region.Shape[s.Along]].Time))
		if err != nil {
			return err
		}
		binary.LittleEndian.PutUint64(dst[8*i:], uint64(count))
	}
	return nil
}
