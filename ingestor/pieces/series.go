package pieces

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
)

// Reading is one way in which items settled a topic, such as the order of day and month.
type Reading struct {
	Answer string `json:"answer"`
	// Item names the first item that was read so.
	Item string `json:"item"`
	// Assumed is set if its own content left the topic open.
	Assumed bool `json:"assumed,omitempty"`
}

// asFlag spells an answer that is a setting, such as date_format=dmy, as a user types it.
func (r Reading) asFlag() string {
	key, value, isSetting := strings.Cut(r.Answer, "=")
	if !isSetting {
		return r.Answer
	}
	return "--" + strings.ReplaceAll(key, "_", "-") + " " + value
}

// Conventions is what the items of one table show of how they are written. Items
// that each show their own way may differ, but not once one has relied on the others.
type Conventions struct {
	items []ingestor.Item
	// units has the table's columns, by their names in lower case.
	units map[string]string

	mutex    sync.Mutex
	readings map[string][]Reading
	surveys  map[string]*sync.Once
}

// NewConventions continues the readings of stored items, for a run over some more.
func NewConventions(stored map[string][]Reading, items []ingestor.Item) *Conventions {
	c := &Conventions{items: items, readings: map[string][]Reading{}, surveys: map[string]*sync.Once{}}
	maps.Copy(c.readings, stored)
	return c
}

// SetColumns tells c which columns the table has before the run. It must be called before In.
func (c *Conventions) SetColumns(columns []arrow.Field) {
	c.units = map[string]string{}
	for _, column := range columns {
		c.units[strings.ToLower(column.Name)], _ = column.Metadata.GetValue(ingestor.FieldUnits)
	}
}

// Readings returns what is known so far, by topic.
func (c *Conventions) Readings() map[string][]Reading {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return maps.Clone(c.readings)
}

// In returns a context in which SeriesOf finds c.
func (c *Conventions) In(ctx ingestor.Context) ingestor.Context { return seriesContext{ctx, c} }

type seriesContext struct {
	ingestor.Context
	conventions *Conventions
}

type conventionsKey struct{}

func (c seriesContext) Value(key any) any {
	if key == (conventionsKey{}) {
		return c.conventions
	}
	return c.Context.Value(key)
}

// Series is one item's view of the others. In the zero Series, it stands alone.
type Series struct {
	conventions *Conventions
	ctx         ingestor.Context
	item        string
}

// SeriesOf returns the series of an item that a template is reading.
func SeriesOf(ctx ingestor.Context, item ingestor.Item) Series {
	conventions, _ := ctx.Value(conventionsKey{}).(*Conventions)
	return Series{conventions, ctx, item.Name}
}

// Units returns the units of one of the table's columns, and whether it has that column.
func (s Series) Units(column string) (units string, found bool) {
	if s.conventions != nil {
		units, found = s.conventions.units[strings.ToLower(column)]
	}
	return units, found
}

const (
	// rulesTopic is the reading that keeps the version of the readers' rules that began the table.
	rulesTopic = "rules"
	// The first rules applied neither a scale that a text file declares nor packing that is not a plain number.
	firstRules, currentRules = "1", "2"
)

// HasUnscaledRows reports whether the table was begun under the first rules, as one with columns and no
// record was. It makes that record, so a reader must ask for every item.
func (s Series) HasUnscaledRows() bool {
	c := s.conventions
	if c == nil {
		return false
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.readings[rulesTopic]) == 0 {
		rules := currentRules
		if len(c.units) > 0 {
			rules = firstRules
		}
		c.readings[rulesTopic] = []Reading{{Answer: rules}}
	}
	return c.readings[rulesTopic][0].Answer == firstRules
}

// Note records how the item is read. It fails if that puts an assumption in doubt.
func (s Series) Note(topic, answer string, assumed bool) error {
	if s.conventions == nil {
		return nil
	}
	return s.conventions.note(topic, Reading{answer, s.item, assumed})
}

func (c *Conventions) note(topic string, reading Reading) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	known := false
	for _, other := range c.readings[topic] {
		switch {
		case other.Answer == reading.Answer:
			known = known || other.Assumed == reading.Assumed
		case other.Assumed:
			return fmt.Errorf("%s would be read with %s, but %s, which leaves that open, was read with %s",
				reading.Item, reading.asFlag(), other.Item, other.asFlag())
		case reading.Assumed:
			return fmt.Errorf("%s would be read with %s, but leaves that open, and %s needs %s",
				reading.Item, reading.asFlag(), other.Item, other.asFlag())
		}
	}
	if !known {
		c.readings[topic] = append(slices.Clip(c.readings[topic]), reading)
	}
	return nil
}

// Ask returns an answer that another item shows, or "". If none has done so yet, it
// has survey look at the run's items in turn.
func (s Series) Ask(topic string, survey func(open func() (ingestor.File, error)) string) string {
	c := s.conventions
	if c == nil {
		return ""
	}
	c.surveyOf(topic).Do(func() {
		for i := 0; i < len(c.items) && c.shown(topic) == "" && context.Cause(s.ctx) == nil; i++ {
			if answer := survey(func() (ingestor.File, error) { return s.ctx.Open(c.items[i]) }); answer != "" {
				_ = c.note(topic, Reading{Answer: answer, Item: c.items[i].Name}) // its own read will report a conflict
			}
		}
	})
	return c.shown(topic)
}

func (c *Conventions) surveyOf(topic string) *sync.Once {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.surveys[topic] == nil {
		c.surveys[topic] = new(sync.Once)
	}
	return c.surveys[topic]
}

func (c *Conventions) shown(topic string) string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, reading := range c.readings[topic] {
		if !reading.Assumed {
			return reading.Answer
		}
	}
	return ""
}
