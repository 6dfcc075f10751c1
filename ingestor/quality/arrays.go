package quality

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/computed"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/physical"
	"github.com/firecube/firecube/storage/codec"
)

// blockValues bounds one read, unless a chunk is larger and is decoded whole anyway.
const blockValues = 1 << 20

// Subject is a variable that a rule is about.
type Subject struct {
	Rule
	physical.Input
	// Along is the dimension of time, or -1.
	Along int
}

// Subjects returns the variables of a dataset that the rules are about. Beside data that changes with
// time, a static variable is judged only if a rule names it. along gives a variable's dimension of time, or -1.
func (r Rules) Subjects(
	root *ingestor.Dataset, choice cf.RangeChoice, along func(geo.Group, *ingestor.Variable) int,
) (subjects []Subject, _ error) {
	for _, group := range geo.Groups(root) {
		data := physical.DataOf(group)
		hasSteps := slices.ContainsFunc(group.Variables, func(v *ingestor.Variable) bool {
			return data[v] && along(group, v) >= 0
		})
		for _, v := range group.Variables {
			time := along(group, v)
			isData := data[v] && geo.IsNumeric(v) && (time >= 0 || !hasSteps)
			name, isJudged := judgedAs(v)
			rule, applies := r.forVariable(group.PathOf(name), isData)
			if !isJudged || !applies {
				continue
			}
			input, err := physical.InputOf(v, choice)
			if err != nil {
				return nil, err
			}
			subjects = append(subjects, Subject{rule, input, time})
		}
	}
	return subjects, nil
}

// judgedAs returns the name whose rule is for a variable. The inputs of a result that
// the cube works out are judged in its place, but not the periods of totals.
func judgedAs(v *ingestor.Variable) (name string, isJudged bool) {
	if input, isCopy := computed.InputIn(v.Attrs); isCopy {
		return input.Result, input.Name != computed.PeriodInput
	}
	return v.Name, true
}

// Path is the variable's.
func (s Subject) Path() string { return s.Name }

// isSeries reports whether each step has one value. The share of missing ones is then that of all steps together.
func (s Subject) isSeries() bool {
	return s.Along >= 0 && ingestor.Whole(s.Shape).Len() == s.Shape[s.Along]
}

// Count tallies a region, with a tally for each of its steps, or a single one if there is no time.
func (s Subject) Count(ctx context.Context, workers int, region ingestor.Region) ([]Tally, error) {
	tallies, firstStep := make([]Tally, 1), 0
	if s.Along >= 0 {
		tallies, firstStep = make([]Tally, region.Shape[s.Along]), region.Start[s.Along]
	}
	var blocks []ingestor.Region
	for _, block := range region.Chunks(s.blockShape()) {
		blocks = append(blocks, block.Intersect(region))
	}
	var turn sync.Mutex
	err := contract.Parallel(ctx, workers, len(blocks), func(_, i int) error {
		counted, err := s.countBlock(blocks[i])
		if err != nil {
			return fmt.Errorf("%s: %w", s.Path(), err)
		}
		offset := 0
		if s.Along >= 0 {
			offset = blocks[i].Start[s.Along] - firstStep
		}
		turn.Lock()
		defer turn.Unlock()
		for step, tally := range counted {
			tallies[offset+step].Add(tally)
		}
		return nil
	})
	return tallies, err
}

// blockShape is a whole number of the source's chunks, joined along the last dimensions first.
func (s Subject) blockShape() []int {
	shape := slices.Repeat([]int{1}, len(s.Shape))
	if s.Chunks != nil && !s.Streamed {
		shape = slices.Clone(s.Chunks)
	}
	for d := len(shape) - 1; d >= 0; d-- {
		fitting, needed := blockValues/ingestor.Whole(shape).Len(), ingestor.CeilDiv(s.Shape[d], shape[d])
		shape[d] *= max(1, min(fitting, needed))
	}
	return shape
}

func (s Subject) countBlock(block ingestor.Region) ([]Tally, error) {
	size := s.Type.Size()
	raw := codec.Buffer(block.Len() * size)
	defer codec.Recycle(raw)
	if err := s.Data.Read(block, raw); err != nil {
		return nil, err
	}
	// In C order the steps take turns, each with a run of values.
	tallies, run := make([]Tally, 1), block.Len()
	if s.Along >= 0 {
		tallies, run = make([]Tally, block.Shape[s.Along]), ingestor.Strides(block.Shape, 1)[s.Along]
	}
	within, done := s.tolerantBounds(), 0
	var room [physical.BlockSize]float64
	for stored := range slices.Chunk(raw, len(room)*size) {
		values := room[:len(stored)/size]
		s.Encoding.Decode(values, stored)
		for len(values) > 0 {
			length := min(len(values), run-done%run)
			tallies[done/run%len(tallies)].count(values[:length], within)
			values, done = values[length:], done+length
		}
	}
	return tallies, nil
}

func (s Subject) tolerantBounds() bounds {
	if s.Type.IsFloat() && s.Type != ingestor.Float64 {
		return s.widened(singleError, 0)
	}
	return s.widened(doubleError, math.Abs(s.Encoding.Offset)*doubleError)
}

// Sum joins tallies.
func Sum(tallies []Tally) (sum Tally) {
	for _, tally := range tallies {
		sum.Add(tally)
	}
	return sum
}

// JudgeSteps reports what is wrong with each step. What is wrong with all of them together has the step -1.
func (s Subject) JudgeSteps(tallies []Tally, report func(step int, breach Breach)) {
	byStep := s.Rule
	if s.isSeries() && len(tallies) > 1 {
		byStep.MaxMissing = 1
		sum := Sum(tallies)
		for _, breach := range s.Judge(Tally{Values: sum.Values, Missing: sum.Missing}) {
			report(-1, breach)
		}
	}
	for step, tally := range tallies {
		for _, breach := range byStep.Judge(tally) {
			report(step, breach)
		}
	}
}
