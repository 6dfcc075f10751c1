// Package combine says how several values for one cell become one: the options time_bin and combine,
// and the way in which a transform hands on pixels that it has gathered itself. It stores nothing.
package combine

import (
	"encoding/json"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/internal/byvariable"
)

// Options are those of a cube that combines values.
type Options struct {
	TimeBin cf.Step `json:"time_bin,omitzero" option:"time_bin" shapes:"values" help:"Makes one step of all times within each period of this length, such as 1h, 1d, 1mo or 1y. Needs combine."`
	Combine Methods `json:"combine,omitempty" option:"combine" shapes:"values" help:"How several values for one cell become one: mean, sum, min, max, first or last. By variable, as in {\"*\":\"mean\",\"tp\":\"sum\"}."`
}

// OptionsOf returns the options of a run, with those that its product remembers.
func OptionsOf(ctx ingestor.Context) (o Options, err error) {
	all := ctx.Options()
	err = host.DecodeOptions("zarr", map[string]any{"time_bin": all["time_bin"], "combine": all["combine"]}, &o)
	return o, err
}

// Combines reports whether a method is given.
func (o Options) Combines() bool { return len(o.Combine) > 0 }

// MethodFor returns the method of a variable, which is empty if the options give it none.
// A mean or a sum of flags means nothing, so they take the maximum unless they are named. Directions take the last.
func (o Options) MethodFor(variable string, attrs ingestor.Attrs) Method {
	if named := byvariable.Named(o.Combine, variable); named != "" {
		return named
	}
	if cf.IsFlag(attrs) && o.Combine[Others].Adds() {
		return Max
	}
	if cf.IsDirection(variable, attrs) && o.Combine[Others].Adds() {
		return Last
	}
	return o.Combine[Others]
}

// Method is a way to make one value of several. Missing values take no part in any.
type Method string

// The methods. First and Last go by the times of the values, and then by the names of their items.
const (
	Mean  Method = "mean"
	Sum   Method = "sum"
	Min   Method = "min"
	Max   Method = "max"
	First Method = "first"
	Last  Method = "last"
)

// Adds reports whether the method works from a sum.
func (m Method) Adds() bool { return m == Mean || m == Sum }

// Picks reports whether the method goes by where a value came from.
func (m Method) Picks() bool { return m == First || m == Last }

// Methods are by the name or the path of a variable.
type Methods map[string]Method

// Others is the key of the method for the variables that are not named.
const Others = byvariable.Others

// UnmarshalText reads one method for all variables, or a JSON object of them.
func (m *Methods) UnmarshalText(text []byte) (err error) {
	known := []Method{Mean, Sum, Min, Max, First, Last}
	*m, err = byvariable.ParseMethods(text, known, `{"*":"mean","tp":"sum"}`)
	return err
}

// MarshalText is the reverse of UnmarshalText.
func (m Methods) MarshalText() ([]byte, error) {
	if len(m) == 1 && m[Others] != "" {
		return []byte(m[Others]), nil
	}
	return json.Marshal(map[string]Method(m))
}

// AttrPlace, on a data variable, is a text that identifies the grid on which its values were observed.
// Items of one time and one place are versions of each other, and those of different places are combined.
// It is an instruction to the cube, which does not store it.
const AttrPlace = "firecube_place"

// Gathered is the Data of a variable whose cells each stand for several pixels.
type Gathered struct {
	ingestor.Reader
	// Cells fills dst with a region in C order. It may instead report that the region has no pixel.
	// Calls may run concurrently.
	Cells func(region ingestor.Region, dst []Cell) (found bool, err error)
}

// Cell is the pixels that one item has in a cell.
type Cell struct {
	// Value is their sum if the method Adds, and otherwise the one that the method chooses. It is not packed.
	Value float64
	// Count is how many they are. If it is zero, Value means nothing.
	Count float64
}
