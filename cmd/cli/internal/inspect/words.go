package inspect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/firecube/firecube/cmd/cli/internal/coverage"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube"
)

// Listing is a part of a report in words, which the terminal and the page share.
type Listing struct {
	Header []string
	Rows   [][]string
}

// listedFailures is how many failed items a listing shows; JSON has them all.
const listedFailures = 20

// Facts are the report's headline figures, as labels and values.
func (r *Report) Facts() (facts [][]string) {
	add := func(known bool, label, format string, args ...any) {
		if known {
			facts = append(facts, []string{label, fmt.Sprintf(format, args...)})
		}
	}
	add(r.Kind == "cube" && r.Format != cube.IcechunkFormat, "Format", "Zarr v%d cube", r.ZarrFormat)
	add(r.Kind == "cube" && r.Format == cube.IcechunkFormat, "Format", "Icechunk cube")
	add(r.PyramidLevels > 0, "Pyramid", "%s, not counted here", english.Plural(r.PyramidLevels, "coarser level", ""))
	add(r.Kind == "table", "Format", "Parquet table in %s", english.Plural(r.Parts, "file", ""))
	add(r.Kind == "source", "Reader", "%s", r.Format)
	add(true, "Items", "%s (%s)", humanize.Comma(int64(r.Items)), humanize.Bytes(uint64(r.InputBytes)))
	add(r.Kind == "source" && r.Items > 1, "First item", "%s, which is described below", r.Described)
	add(r.Rows > 0, "Rows", "%s", humanize.Comma(r.Rows))
	add(r.SampledRows != r.Rows, "Sample", "%s rows", humanize.Comma(r.SampledRows))
	add(r.StoredBytes > 0, "Stored", "%s", r.stored())
	add(r.ratio() != "", "Ratio", "%s (%s decoded)", r.ratio(), humanize.Bytes(uint64(r.Bytes)))
	return facts
}

func (s Size) stored() string {
	if s.Estimated {
		return "~" + humanize.Bytes(uint64(s.StoredBytes))
	}
	return humanize.Bytes(uint64(s.StoredBytes))
}

func (s Size) ratio() string {
	if s.Ratio == 0 || s.Bytes < 1000 { // headers outweigh so little
		return ""
	}
	return fmt.Sprintf("%.1fx", s.Ratio)
}

// SpellDimensions lists the dimensions with their lengths.
func (r *Report) SpellDimensions() string {
	words := make([]string, len(r.Dimensions))
	for i, dim := range r.Dimensions {
		words[i] = fmt.Sprintf("%s %d", dim.Name, dim.Length)
	}
	return strings.Join(words, ", ")
}

// SpellCoverage sums up a time axis.
func SpellCoverage(c *coverage.Coverage) string {
	var words []string
	add := func(known bool, text string) {
		if known {
			words = append(words, text)
		}
	}
	add(c.Start == "", "no data yet")
	add(c.Start != "" && c.Start == c.End, c.Start)
	add(c.Start != c.End, c.Start+" to "+c.End)
	add(c.Count > 1 && !c.Partial, english.Plural(c.Count, "time", ""))
	add(c.Rhythm() != "", c.Rhythm())
	add(!c.Calendar.Compatible(cf.Standard) || c.Calendar == cf.Julian, string(c.Calendar)+" calendar")
	add(c.Vacant > 0, english.Plural(c.Vacant, "empty step", ""))
	add(len(c.Gaps) > 0, english.Plural(len(c.Gaps), "gap", ""))
	add(len(c.Gaps) == 0 && c.Count > 1 && !c.Partial, "no gaps")
	add(c.Partial, "not all times were read")
	return strings.Join(words, ", ")
}

// Contents lists the variables or the columns.
func (r *Report) Contents() Listing {
	if r.Columns != nil {
		return r.columnListing()
	}
	l := Listing{Header: []string{
		"Variable", "Type", "Dimensions", "Shape", "Chunks", "Stored", "Ratio", "Units", "Description",
	}}
	for _, v := range r.Variables {
		chunks, description := spellShape(v.Chunks), v.Description
		if v.Shards != nil {
			chunks += " in " + spellShape(v.Shards)
		}
		if v.Unsupported != "" {
			description = "cannot be read: " + v.Unsupported
		}
		l.Rows = append(l.Rows, []string{
			v.Name, string(v.Type), strings.Join(v.Dims, ", "), spellShape(v.Shape), chunks,
			v.stored(), v.ratio(), v.Units, description,
		})
	}
	if r.Kind == "source" { // Nothing of it is stored yet.
		from, to := slices.Index(l.Header, "Stored"), slices.Index(l.Header, "Units")
		l.Header = slices.Delete(l.Header, from, to)
		for i, row := range l.Rows {
			l.Rows[i] = slices.Delete(row, from, to)
		}
	}
	return l
}

func spellShape(shape []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", "x")
}

func (r *Report) columnListing() Listing {
	l := Listing{Header: []string{"Column", "Type", "Units", "Missing", "Values"}}
	for _, c := range r.Columns {
		var values, missing string
		switch {
		case c.Mean != nil:
			values = fmt.Sprintf("%.10g to %.10g, mean %.5g", c.Min, c.Max, *c.Mean)
		case c.Min != nil:
			values = fmt.Sprint(c.Min, " to ", c.Max)
		default:
			values = c.spellTexts()
		}
		if c.Missing > 0 {
			missing = fmt.Sprintf("%.3g%%", 100*float64(c.Missing)/float64(r.SampledRows))
		}
		l.Rows = append(l.Rows, []string{c.Name, c.Type, c.Units, missing, values})
	}
	return l
}

func (c *Column) spellTexts() string {
	var words []string
	for _, text := range c.Commonest {
		words = append(words, fmt.Sprintf("%.24q", text))
	}
	if more := len(c.texts) - len(words); len(c.texts) == countedTexts {
		words = append(words, "and many more")
	} else if more > 0 {
		words = append(words, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(words, ", ")
}

// RunListing lists at most n of the latest runs.
func (r *Report) RunListing(n int) Listing {
	l := Listing{Header: []string{"Started (UTC)", "Plugin", "Status", "Took", "Items", "Data times", "Note"}}
	for _, run := range r.Runs[:min(n, len(r.Runs))] {
		times := run.TimeMin
		if run.TimeMax != run.TimeMin {
			times += " to " + run.TimeMax
		}
		took := time.Duration(run.Seconds * float64(time.Second)).Round(10 * time.Millisecond)
		l.Rows = append(l.Rows, []string{
			run.Started.Format(time.DateTime), run.Plugin, run.Status, took.String(), strconv.Itoa(run.Items),
			times, run.Reason,
		})
	}
	return l
}

// FailureListing lists the first of the failed items.
func (r *Report) FailureListing() Listing {
	l := Listing{Header: []string{"Failed item", "Error"}}
	for _, failure := range r.Failed[:min(len(r.Failed), listedFailures)] {
		l.Rows = append(l.Rows, []string{failure.Name, strings.TrimPrefix(failure.Error, failure.Name+": ")})
	}
	if more := len(r.Failed) - len(l.Rows); more > 0 {
		l.Rows = append(l.Rows, []string{fmt.Sprintf("and %d more", more), "--format json lists them all"})
	}
	return l
}
