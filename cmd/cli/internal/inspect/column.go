package inspect

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/frame"
)

const (
	// keptValues bounds the numbers that a histogram is of, and countedTexts the different texts that are counted.
	keptValues   = 1 << 14
	countedTexts = 1000
	listedTexts  = 3
	bins         = 24
)

// Column is a table's column, with a summary of the rows that were read.
type Column struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Units       string `json:"units,omitempty"`
	Description string `json:"description,omitempty"`
	// Missing counts nulls and NaN.
	Missing int64 `json:"missing"`
	// Min and Max are numbers or times.
	Min  any      `json:"min,omitempty"`
	Max  any      `json:"max,omitempty"`
	Mean *float64 `json:"mean,omitempty"`
	// Commonest are texts, of the first thousand different ones.
	Commonest []string `json:"commonest,omitempty"`
	// Histogram counts a sample in even bins from Min to Max.
	Histogram []int `json:"-"`

	isTime          bool
	count           int
	low, high, mean float64
	kept            []float64
	keepEvery       int
	texts           map[string]int
}

func newColumn(field arrow.Field) *Column {
	units, _ := field.Metadata.GetValue(ingestor.FieldUnits)
	description, _ := field.Metadata.GetValue(ingestor.FieldDescription)
	return &Column{
		Name: field.Name, Type: field.Type.String(), Units: units, Description: description,
		isTime: frame.IsTime(field.Type), low: math.Inf(1), high: math.Inf(-1), keepEvery: 1, texts: map[string]int{},
	}
}

// numbers returns a reader of a column of numbers or times, with NaN for nulls, or nil for any other column.
func numbers(values arrow.Array) func(row int) float64 {
	var read func(int) float64
	switch values := values.(type) {
	case *array.Float64:
		read = values.Value
	case *array.Float32: // through its spelling, so that 0.1 stays 0.1
		read = func(row int) float64 { return spelled(strconv.FormatFloat(float64(values.Value(row)), 'g', -1, 32)) }
	case *array.Int64:
		read = func(row int) float64 { return float64(values.Value(row)) }
	default:
		if id := values.DataType().ID(); arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id) {
			read = func(row int) float64 { return spelled(values.ValueStr(row)) }
		} else if at := frame.Times(values); at != nil {
			read = func(row int) float64 { return float64(at(row).UnixMicro()) }
		} else {
			return nil
		}
	}
	return func(row int) float64 {
		if values.IsNull(row) {
			return math.NaN()
		}
		return read(row)
	}
}

func spelled(text string) float64 {
	number, _ := strconv.ParseFloat(text, 64) // Arrow wrote it
	return number
}

func (c *Column) add(values arrow.Array) {
	number, id := numbers(values), values.DataType().ID()
	for row := range values.Len() {
		switch {
		case id == arrow.NULL || values.IsNull(row):
			c.Missing++
		case number != nil:
			c.addNumber(number(row))
		case id == arrow.STRING || id == arrow.BOOL || id == arrow.DICTIONARY:
			if text := values.ValueStr(row); len(c.texts) < countedTexts || c.texts[text] > 0 {
				c.texts[text]++
			}
		}
	}
}

func (c *Column) addNumber(value float64) {
	if math.IsNaN(value) {
		c.Missing++
	}
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return
	}
	c.count++
	c.low, c.high = min(c.low, value), max(c.high, value)
	c.mean = c.mean + value/float64(c.count) - c.mean/float64(c.count) // A sum could overflow.
	if c.count%c.keepEvery == 0 {
		c.kept = append(c.kept, value)
	}
	if len(c.kept) == keptValues {
		c.kept, c.keepEvery = Spread(c.kept, keptValues/2), c.keepEvery*2
	}
}

func (c *Column) summarize() {
	byCount := func(a, b string) int { return cmp.Or(c.texts[b]-c.texts[a], cmp.Compare(a, b)) }
	c.Commonest = slices.SortedFunc(maps.Keys(c.texts), byCount)[:min(len(c.texts), listedTexts)]
	if c.count == 0 {
		return
	}
	c.Min, c.Max, c.Mean = c.low, c.high, &c.mean
	if c.isTime {
		spell := func(micros float64) string {
			return cf.ProlepticGregorian.Format(cf.FromGo(time.UnixMicro(int64(micros))))
		}
		c.Min, c.Max, c.Mean = spell(c.low), spell(c.high), nil
	}
	if width := c.high - c.low; width > 0 && !math.IsInf(width, 0) {
		c.Histogram = make([]int, bins)
		for _, value := range c.kept {
			c.Histogram[min(int((value-c.low)/width*bins), bins-1)]++
		}
	}
}

// Spread returns at most n of some values, evenly spaced from the first to the last.
func Spread[T any](values []T, n int) []T {
	if len(values) <= n {
		return values
	}
	chosen := make([]T, n)
	for i := range chosen {
		chosen[i] = values[len(values)-1-(n-1-i)*(len(values)-1)/max(n-1, 1)]
	}
	return chosen
}
