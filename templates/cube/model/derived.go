package model

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/view"
)

// Python Firecube keeps an array that says which steps hold data. Its readers
// select by it, so it is kept up in a cube that was adopted with one.
const (
	PresenceName = "firecube_timestamp_state"

	StepPresent = 1
	StepDeleted = 2
	StepFailed  = 3
)

// Derived returns the values of an array that follow from its timeline: the times, their bounds, or the presence of data.
func (c *Cube) Derived(a *Array) ingestor.Reader {
	steps := c.Timelines[a.Axis]
	if a.Role == intake.BinBounds {
		return c.binBounds(a)
	}
	if a.Role != intake.Presence {
		return timesOf(a, steps, func(time cf.Time) cf.Time { return time })
	}
	return ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		if a.form.Type != ingestor.Uint8 {
			return fmt.Errorf("an item has its own %s; leave it out with --drop-variables", PresenceName)
		}
		for i := range region.Shape[0] {
			dst[i] = StepPresent
			if steps.At(region.Start[0] + i).Vacant() {
				dst[i] = StepDeleted
			}
		}
		return nil
	})
}

// GapValues returns what an array that FillsGaps stores in them. The stand-in for a time is that
// of its step, so that a cell has no length. That for an integer is NetCDF's default fill value.
func (c *Cube) GapValues(a *Array) ingestor.Reader {
	element := a.Zarr.FillElement()
	switch {
	case a.StandIn && a.form.IsTime():
		return timesOf(a, c.Timelines[a.Axis], a.form.Round)
	case a.StandIn:
		element = cf.EncodingOf(a.form.Type, ingestor.Attrs{"_FillValue": cf.DefaultFill(a.form.Type)}).Fill()
	}
	return Repeated(element)
}

// Repeated reads as one stored element everywhere.
func Repeated(element []byte) ingestor.Reader {
	return ingestor.ReaderFunc(func(_ ingestor.Region, dst []byte) error {
		codec.Fill(dst, element)
		return nil
	})
}

// timesOf gives every element of an array the time of its step.
func timesOf(a *Array, steps Timeline, round func(cf.Time) cf.Time) ingestor.Reader {
	return ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		perStep := ingestor.Region{Shape: region.Shape[a.Along+1:]}.Len()
		for i := range region.Len() {
			step := region.Start[a.Along] + i/perStep%region.Shape[a.Along]
			count, err := a.form.Count(round(steps.At(step).Time))
			if err != nil {
				return err
			}
			binary.LittleEndian.PutUint64(dst[8*i:], uint64(count))
		}
		return nil
	})
}

// Precision is microseconds, which reach far enough for any record, unless a time needs nanoseconds.
func (t Timeline) Precision() time.Duration {
	for _, step := range t.All() {
		if step.Time.Nanos%1000 != 0 {
			return time.Nanosecond
		}
	}
	return time.Microsecond
}

// TimeAttrs are the attributes of a time coordinate in a form, given those of a source of some type.
func TimeAttrs(form view.Form, kind ingestor.DataType, source ingestor.Attrs) ingestor.Attrs {
	attrs := form.Attrs(kind, source)
	delete(attrs, "_FillValue")
	if !view.FormOf(kind, source).IsTime() { // the bounds of dates such as 20240131 would be read in the new units
		delete(attrs, "bounds")
		delete(attrs, "climatology")
	}
	return attrs
}
