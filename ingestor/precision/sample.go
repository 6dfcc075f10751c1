package precision

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/codec"
)

// Samples measure what rounding does to some values of each variable. Nil ones take none.
// They are safe for concurrent use.
type Samples struct {
	mutex sync.Mutex
	taken map[string]*sample
}

type sample struct {
	Rounding
	units string
	// count is the values in the sample, and perItem those of the item that it came from, if that is known.
	count, perItem int
	// before and after are its compressed sizes.
	before, after int
	largestError  float64
}

// sampleSize is about how many values of a variable are read.
const sampleSize = 1 << 20

// begin returns nil if there is a sample of that name already, or none is wanted.
func (s *Samples) begin(name string, count int, r Rounding) *sample {
	if s == nil || r.Type == "" || count == 0 {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.taken == nil {
		s.taken = map[string]*sample{}
	}
	if s.taken[name] != nil {
		return nil
	}
	s.taken[name] = &sample{Rounding: r}
	return s.taken[name]
}

// AddVariable samples the middle of a variable that is to be rounded.
func (s *Samples) AddVariable(name string, v *ingestor.Variable, r Rounding) error {
	total := ingestor.Whole(v.Shape).Len()
	taken := s.begin(name, total, r)
	if taken == nil {
		return nil
	}
	in, err := r.Input(v)
	if err != nil {
		return err
	}
	region := middleOf(v.Shape)
	raw, values := make([]byte, region.Len()*v.Type.Size()), make([]float64, region.Len())
	if err := v.Data.Read(region, raw); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if err := in.Decode(values, raw); err != nil {
		return err
	}
	taken.units, taken.perItem = v.Attrs.Text("units"), total
	if err := taken.measure(values, compressedSize(raw, v.Type)); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// AddColumn samples some values that have been rounded without fault.
func (s *Samples) AddColumn(name string, values []float64, r Rounding) {
	if taken := s.begin(name, len(values), r); taken != nil {
		raw := make([]byte, 8*len(values))
		_ = Rounding{Type: ingestor.Float64}.Encode(raw, values) // every value fits
		_ = taken.measure(values, compressedSize(raw, ingestor.Float64))
	}
}

func middleOf(shape []int) ingestor.Region {
	region, room := ingestor.Whole(shape), sampleSize
	for d, size := range slices.Backward(shape) {
		region.Shape[d] = max(1, min(size, room))
		region.Start[d] = (size - region.Shape[d]) / 2
		room /= size
	}
	return region
}

func (s *sample) measure(values []float64, before int) error {
	encoded, stored := make([]byte, len(values)*s.Type.Size()), make([]float64, len(values))
	if err := s.Encode(encoded, values); err != nil {
		return err
	}
	cf.EncodingOf(s.Type, nil).Decode(stored, encoded)
	for i, value := range values {
		if difference := math.Abs(stored[i] - value); difference > s.largestError {
			s.largestError = difference
		}
	}
	s.count, s.before, s.after = len(values), before, compressedSize(encoded, s.Type)
	return nil
}

// compressedSize goes by a cube's default codec.
func compressedSize(raw []byte, kind ingestor.DataType) int {
	blosc := codec.Blosc{Compressor: codec.Zstd, Level: 1, Shuffle: codec.ByteShuffle, TypeSize: kind.Size()}
	frame, _ := blosc.Encode(nil, raw) // a sample is far below Blosc's limit
	return len(frame)
}

// Sentences say for each variable how large it will be in a run of so many items, and how wrong.
// All samples must be complete.
func (s *Samples) Sentences(items int) (sentences []string) {
	if s == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(s.taken)) {
		if taken := s.taken[name]; taken.count > 0 {
			sentences = append(sentences, taken.sentence(name, items))
		}
	}
	return sentences
}

func (s *sample) sentence(name string, items int) string {
	stored := string(s.Type)
	if s.Bits > 0 {
		stored += fmt.Sprintf(" with %d bits", s.Bits)
	}
	total, scope := s.perItem*items, "in all"
	if total == 0 {
		total, scope = 1e6, "a million values"
	}
	size := func(bytes int) string {
		return humanize.Bytes(uint64(float64(bytes) / float64(s.count) * float64(total)))
	}
	largest := strings.TrimSpace(fmt.Sprintf("%.3g %s", s.largestError, s.units))
	return fmt.Sprintf("%s as %s takes about %s %s, against %s as it comes; "+
		"the largest error in a sample of %s values is %s.",
		name, stored, size(s.after), scope, size(s.before), humanize.Comma(int64(s.count)), largest)
}
