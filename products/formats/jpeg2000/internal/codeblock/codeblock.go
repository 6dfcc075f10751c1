// Package codeblock decodes the code-blocks of JPEG 2000 (T.800, annexes C and D), which is where nearly all of
// the time goes. It knows nothing of the code stream around them.
//
// A block is scanned in stripes of four rows, column by column. Sixteen columns of a stripe are a group, whose
// 64 coefficients are the bits of a word in that order. A pass finds its coefficients with a few operations on
// such words, and so has no branch for those that it skips. On amd64 the loops over a group are assembly, whose
// portable twins define the result.
package codeblock

import "errors"

const (
	// MaxPlanes is the most bits of a magnitude. A coefficient also has a sign and one bit of fraction.
	MaxPlanes = 30

	stripeHeight = 4
	groupWidth   = 16
	groupSize    = stripeHeight * groupWidth
	// maxGroups is enough for the narrowest block, of 4 by 1024, with its border.
	maxGroups = (1024/stripeHeight+2)*2 + 1

	topRow    = 0x1111111111111111
	bottomRow = topRow << (stripeHeight - 1)
)

// Orientation says in which directions a subband is high-pass: bit 0 across, and bit 1 down.
type Orientation int

// The subbands of a decomposition.
const (
	LL Orientation = iota
	HL
	LH
	HH
)

// Style is the code-block style of table A.19.
type Style uint8

// The styles that matter to a decoder.
const (
	bypass Style = 1 << iota
	resetContexts
	terminateEachPass
	verticallyCausal
	_ // predictable termination
	segmentationSymbols
)

// The kinds of pass. A block's first pass is a cleanup.
const (
	cleanupPass = iota
	significancePass
	refinementPass
	passesPerPlane
)

// firstRawPass is the first that may bypass the arithmetic coder.
const firstRawPass = 10

// EndsSegment reports whether the coder is terminated after a pass, counted from 0 (tables D.8 and D.9).
func (s Style) EndsSegment(pass int) bool {
	if s&terminateEachPass != 0 {
		return true
	}
	return s&bypass != 0 && pass >= firstRawPass-1 && pass%passesPerPlane != significancePass
}

// Block describes a code-block. It has at most 4096 coefficients, and at most 1024 a side.
type Block struct {
	Width, Height int
	Orientation   Orientation
	Style         Style
	// Planes is the number of bit-planes from the first that is coded down to the last of the subband.
	Planes int
}

// group has a bit for each of its coefficients.
type group struct {
	// inside are those that the block has.
	inside, significant uint64
	// visited are those that this plane's significance pass has coded, and refined those that any refinement has.
	visited, refined uint64
}

// column has a bit for each row of a stripe, after one for the row above and before one for the row below.
// The bits are three apart, so that three columns add up to neighbourhoods.
type column struct{ significant, negative uint32 }

// Decoder decodes one block after another.
type Decoder struct {
	// interval and code are the registers A and C in their top 16 bits. Below those, code has spare bits to come.
	interval, code uint64
	spare          int
	states         [32]state
	words          []uint64
	nextWord       int
	lastWord       int
	raw            []byte
	isRaw          bool

	// The tables are here so that one register reaches them.
	successors   [2][256]state
	signContexts [256]uint8
	later        [groupSize]uint64
	contexts     *[512]uint8
	// A row's bit in its own column is also set in the column echoOffset further on, as echoBit.
	ownBit, echoBit [stripeHeight]uint32
	echoOffset      [stripeHeight]int

	block Block
	pass  int
	// hasWrongSymbols says that the last cleanup did not end in the segmentation symbols (D.5).
	hasWrongSymbols bool
	// half is half of the current plane's bit in a value.
	half uint32
	// stride is the number of groups in a stripe, with the empty one that parts it from the next.
	stride, stripes int
	// portable is set to test the twins of the assembly.
	portable bool

	groups  [maxGroups]group
	columns [maxGroups * groupWidth]column
	// values have the sign in their top bit. They are the middle of what the decoded bits leave open, times two.
	values [maxGroups * groupSize]uint32
}

// NewDecoder returns a Decoder, which is large and worth keeping.
func NewDecoder() *Decoder {
	d := &Decoder{signContexts: signContexts(), later: laterNeighbours()}
	d.successors[0], d.successors[1] = transitions()
	for row := range stripeHeight {
		d.ownBit[row] = 1 << (3 * (row + 1))
	}
	return d
}

// Start begins a block.
func (d *Decoder) Start(block Block) {
	d.block, d.pass, d.hasWrongSymbols, d.states = block, 0, false, initialStates
	d.contexts = &significanceContexts[block.Orientation]
	d.stride = (block.Width+groupWidth-1)/groupWidth + 1
	d.stripes = (block.Height + stripeHeight - 1) / stripeHeight

	count := (d.stripes+2)*d.stride + 1
	clear(d.groups[:count])
	clear(d.columns[:count*groupWidth])
	for stripe := range d.stripes {
		first := d.firstGroup(stripe)
		clear(d.values[first*groupSize:][:block.Width*stripeHeight])
		rows := min(stripeHeight, block.Height-stripe*stripeHeight)
		for i := range d.stride - 1 {
			columns := min(groupWidth, block.Width-i*groupWidth)
			d.groups[first+i].inside = (1<<rows - 1) * topRow >> ((groupWidth - columns) * stripeHeight)
		}
	}

	down := d.stride * groupWidth
	d.echoOffset = [stripeHeight]int{-down, down, down, down}
	d.echoBit = [stripeHeight]uint32{1 << (3 * (stripeHeight + 1)), 0, 0, 1}
	if block.Style&verticallyCausal != 0 {
		d.echoBit[0] = 0
	}
}

func (d *Decoder) firstGroup(stripe int) int { return (stripe+1)*d.stride + 1 }

// Segment decodes the block's next passes, from the bytes up to the coder's next termination.
func (d *Decoder) Segment(data []byte, passes int) error {
	style := d.block.Style
	if d.pass+passes > passesPerPlane*d.block.Planes-2 {
		return errors.New("a code-block has more passes than bit-planes")
	}
	if style&bypass != 0 && d.pass >= firstRawPass && d.pass%passesPerPlane != cleanupPass {
		d.startRaw(data)
	} else {
		d.startArithmetic(data)
	}
	for range passes {
		// Only a later pass shows damage, since OpenJPEG may cut the symbols off a block's last.
		if d.hasWrongSymbols {
			return errors.New("a code-block fails its check")
		}
		kind := d.pass % passesPerPlane
		d.half = 1 << (d.block.Planes - 1 - (d.pass+2)/passesPerPlane)
		d.scan(kind)
		if kind == cleanupPass && style&segmentationSymbols != 0 {
			d.hasWrongSymbols = d.uniform(4) != 0b1010
		}
		if style&resetContexts != 0 {
			d.states = initialStates
		}
		d.pass++
	}
	return nil
}

// row returns the values of a row, which are stripeHeight apart.
func (d *Decoder) row(y int) []uint32 {
	return d.values[d.firstGroup(y/stripeHeight)*groupSize+y%stripeHeight:]
}

// LowerRegion undoes the shift that has put a region of interest above all other coefficients (H.1).
func (d *Decoder) LowerRegion(shift int) {
	const sign = 1 << 31
	for y := range d.block.Height {
		row := d.row(y)
		for x := range d.block.Width {
			value := &row[x*stripeHeight]
			if magnitude := *value &^ sign; magnitude>>1>>shift != 0 {
				*value = *value&sign | magnitude>>shift
			}
		}
	}
}

// Integers writes the block's rows, stride apart, as the reversible wavelet takes them.
func (d *Decoder) Integers(dst []int32, stride int) {
	for y := range d.block.Height {
		row, line := d.row(y), dst[y*stride:][:d.block.Width]
		for x := range line {
			value := row[x*stripeHeight]
			sign := int32(value) >> 31
			line[x] = int32(value<<1>>2) ^ sign - sign
		}
	}
}

// Floats writes the block's rows, stride apart, as multiples of a quantization step.
func (d *Decoder) Floats(dst []float32, stride int, step float32) {
	halfStep := step / 2
	for y := range d.block.Height {
		row, line := d.row(y), dst[y*stride:][:d.block.Width]
		for x := range line {
			value := row[x*stripeHeight]
			sign := int32(value) >> 31
			line[x] = float32(int32(value<<1>>1)^sign-sign) * halfStep
		}
	}
}
