package formula

import "slices"

// Input says how the constants that an input is compared with become numbers. Either function may be nil.
type Input struct {
	// Nearest returns the input's value for a number that it can hold only roughly, as a float32 does 0.1.
	Nearest func(constant float64) float64
	// Parse reads a text, such as a date. Without it, the input is text if it is compared with one.
	Parse func(constant string) (float64, error)
}

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	// Names are the inputs, in the order in which an Evaluator takes them.
	Names []string
	// IsCondition says that the result is true or false.
	IsCondition bool
	// IsPlain says that it is a comparison of sums, products and powers, which Expr's
	// own interpreter answers alike for floats.
	IsPlain bool

	root step
	// texts are the constants that inputs are compared with, sorted, and isText marks those inputs.
	texts  []string
	isText map[string]bool
	// registers is how many blocks of intermediate results it needs.
	registers int
}

// IsText reports whether an input holds text. Its values must then be given as their Rank.
func (p *Program) IsText(name string) bool { return p.isText[name] }

// Rank returns a number that compares with those of the expression's texts as the text itself does.
func (p *Program) Rank(text string) float64 {
	below, isEqual := slices.BinarySearch(p.texts, text)
	if isEqual {
		return float64(2*below + 1)
	}
	return float64(2 * below)
}

// blockSize is so few values that the intermediate results stay in the cache.
const blockSize = 512

// step returns a block of results. They lie in a register, or are an input's own values.
type step func(*Evaluator) []float64

// Evaluator runs a program. It has the room for intermediate results, so one goroutine uses it at a time.
type Evaluator struct {
	program *Program
	room    []float64
	inputs  [][]float64
	// start and count are the block that is being worked on.
	start, count int
}

// NewEvaluator returns an evaluator of the program.
func (p *Program) NewEvaluator() *Evaluator {
	return &Evaluator{program: p, room: make([]float64, p.registers*blockSize)}
}

// Evaluate fills dst from inputs of its length, one for each of the program's Names. It may be one of them.
func (e *Evaluator) Evaluate(dst []float64, inputs [][]float64) {
	e.inputs = inputs
	for e.start = 0; e.start < len(dst); e.start += blockSize {
		e.count = min(blockSize, len(dst)-e.start)
		copy(dst[e.start:], e.program.root(e))
	}
}

func (e *Evaluator) register(number int) []float64 { return e.room[number*blockSize:][:e.count] }

func (e *Evaluator) input(number int) []float64 { return e.inputs[number][e.start:][:e.count] }
