package formula

import "math"

// operands are the blocks of an operation's arguments.
type operands [3][]float64

// operation is a loop over blocks. Its result may lie where its first argument does.
type operation struct {
	arity int
	run   func(dst []float64, arguments operands)
	// conditions is how many of its first arguments are true or false.
	conditions     int
	givesCondition bool
	// picks says that the result is one of the other arguments.
	picks bool
	// chains says that it takes further arguments, one after the other.
	chains bool
}

// each and both are inlined with their functions, so there is no call for each value.
func each(dst []float64, in operands, f func(x float64) float64) {
	for i, x := range in[0][:len(dst)] {
		dst[i] = f(x)
	}
}

func both(dst []float64, in operands, f func(x, y float64) float64) {
	ys := in[1][:len(dst)]
	for i, x := range in[0][:len(dst)] {
		dst[i] = f(x, ys[i])
	}
}

// unary and binary are for functions that cost more than their call.
func unary(f func(float64) float64) operation {
	return operation{arity: 1, run: func(dst []float64, in operands) { each(dst, in, f) }}
}

func binary(f func(x, y float64) float64) operation {
	return operation{arity: 2, run: func(dst []float64, in operands) { both(dst, in, f) }}
}

func numberOf(truth bool) float64 {
	var number uint8 // this compiles to no branch
	if truth {
		number = 1
	}
	return float64(number)
}

// IsTrue reports whether a value counts as true. A missing one does not.
func IsTrue(x float64) bool { return math.Abs(x) > 0 }

func compared(run func([]float64, operands)) operation {
	return operation{arity: 2, run: run, givesCondition: true}
}

// comparisons with a missing value are false, but for != .
var comparisons = map[string]operation{
	"<": compared(func(d []float64, in operands) {
		both(d, in, func(x, y float64) float64 { return numberOf(x < y) })
	}),
	"<=": compared(func(d []float64, in operands) {
		both(d, in, func(x, y float64) float64 { return numberOf(x <= y) })
	}),
	"==": compared(func(d []float64, in operands) {
		both(d, in, func(x, y float64) float64 { return numberOf(x == y) })
	}),
	"!=": compared(func(d []float64, in operands) {
		both(d, in, func(x, y float64) float64 { return numberOf(x != y) })
	}),
	">=": compared(func(d []float64, in operands) {
		both(d, in, func(x, y float64) float64 { return numberOf(x >= y) })
	}),
	">": compared(func(d []float64, in operands) {
		both(d, in, func(x, y float64) float64 { return numberOf(x > y) })
	}),
}

var (
	not = operation{arity: 1, conditions: 1, givesCondition: true, run: func(dst []float64, in operands) {
		each(dst, in, func(x float64) float64 { return numberOf(!IsTrue(x)) })
	}}
	and = operation{arity: 2, conditions: 2, givesCondition: true, run: func(dst []float64, in operands) {
		both(dst, in, func(x, y float64) float64 { return numberOf(IsTrue(x)) * numberOf(IsTrue(y)) })
	}}
	or = operation{arity: 2, conditions: 2, givesCondition: true, run: func(dst []float64, in operands) {
		both(dst, in, func(x, y float64) float64 { return numberOf(IsTrue(x) || IsTrue(y)) })
	}}
	notMissing = operation{arity: 1, givesCondition: true, run: func(dst []float64, in operands) {
		each(dst, in, func(x float64) float64 { return numberOf(!math.IsNaN(x)) })
	}}
	square = operation{arity: 1, run: func(dst []float64, in operands) {
		each(dst, in, func(x float64) float64 { return x * x })
	}}
	choice = operation{arity: 3, conditions: 1, picks: true, run: func(dst []float64, in operands) {
		for i := range dst {
			if IsTrue(in[0][i]) {
				dst[i] = in[1][i]
			} else {
				dst[i] = in[2][i]
			}
		}
	}}
	identity = unary(func(x float64) float64 { return x })
)

var unaryOperators = map[string]operation{
	"not": not, "!": not, "+": identity,
	"-": {arity: 1, run: func(d []float64, in operands) { each(d, in, func(x float64) float64 { return -x }) }},
}

var binaryOperators = map[string]operation{
	"and": and, "&&": and, "or": or, "||": or,
	"+": {arity: 2, run: func(d []float64, in operands) { both(d, in, func(x, y float64) float64 { return x + y }) }},
	"-": {arity: 2, run: func(d []float64, in operands) { both(d, in, func(x, y float64) float64 { return x - y }) }},
	"*": {arity: 2, run: func(d []float64, in operands) { both(d, in, func(x, y float64) float64 { return x * y }) }},
	"/": {arity: 2, run: func(d []float64, in operands) { both(d, in, func(x, y float64) float64 { return x / y }) }},
	"%": binary(math.Mod), "**": binary(math.Pow), "^": binary(math.Pow),
	"??": {arity: 2, picks: true, run: func(dst []float64, in operands) { both(dst, in, firstPresent) }},
}

var functions = map[string]operation{
	"abs":   {arity: 1, run: func(dst []float64, in operands) { each(dst, in, math.Abs) }},
	"sqrt":  {arity: 1, run: func(dst []float64, in operands) { each(dst, in, math.Sqrt) }},
	"hypot": {arity: 2, run: hypot},
	"float": identity, "int": unary(math.Trunc),
	"floor": unary(math.Floor), "ceil": unary(math.Ceil), "round": unary(math.Round),
	"exp": unary(math.Exp), "log": unary(math.Log), "log2": unary(math.Log2), "log10": unary(math.Log10),
	"sin": unary(math.Sin), "cos": unary(math.Cos), "tan": unary(math.Tan),
	"asin": unary(math.Asin), "acos": unary(math.Acos), "atan": unary(math.Atan), "atan2": binary(math.Atan2),
	"sinh": unary(math.Sinh), "cosh": unary(math.Cosh), "tanh": unary(math.Tanh),
	"degrees": unary(func(x float64) float64 { return x * (180 / math.Pi) }),
	"radians": unary(func(x float64) float64 { return x * (math.Pi / 180) }),
	"pow":     binary(math.Pow), "mod": binary(modulo),
	"min": {arity: 2, chains: true, run: func(d []float64, in operands) {
		both(d, in, func(x, y float64) float64 { return min(x, y) })
	}},
	"max": {arity: 2, chains: true, run: func(d []float64, in operands) {
		both(d, in, func(x, y float64) float64 { return max(x, y) })
	}},
	"isnan": {arity: 1, givesCondition: true, run: func(dst []float64, in operands) {
		each(dst, in, func(x float64) float64 { return numberOf(math.IsNaN(x)) })
	}},
	"bitand": bitwise(func(x, y int64) int64 { return x & y }),
	"bitor":  bitwise(func(x, y int64) int64 { return x | y }),
	"bitxor": bitwise(func(x, y int64) int64 { return x ^ y }),
	"bitshl": bitwise(func(x, y int64) int64 { return x << uint64(y) }),
	"bitshr": bitwise(func(x, y int64) int64 { return x >> uint64(y) }),
}

func firstPresent(x, y float64) float64 {
	if math.IsNaN(x) {
		return y
	}
	return x
}

// modulo has the sign of the divisor, as in Python.
func modulo(x, y float64) float64 {
	rest := math.Mod(x, y)
	switch {
	case rest == 0:
		return math.Copysign(0, y)
	case (rest < 0) != (y < 0):
		return rest + y
	}
	return rest
}

// hypot takes the slow way only where the squares would overflow or lose digits.
func hypot(dst []float64, in operands) {
	const least, greatest = 1e-290, 1e290
	ys := in[1][:len(dst)]
	for i, x := range in[0][:len(dst)] {
		if sum := x*x + ys[i]*ys[i]; least < sum && sum < greatest {
			dst[i] = math.Sqrt(sum)
		} else {
			dst[i] = math.Hypot(x, ys[i])
		}
	}
}

// bitwise is missing unless both numbers are whole.
func bitwise(f func(x, y int64) int64) operation {
	return binary(func(x, y float64) float64 {
		if float64(int64(x)) != x || float64(int64(y)) != y {
			return math.NaN()
		}
		return float64(f(int64(x), int64(y)))
	})
}
