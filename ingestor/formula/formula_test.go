package formula

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

var nan = math.NaN()

// evaluate runs an expression over more than a block of x and y, and returns one period of its results.
func evaluate(text string) ([]float64, error) {
	values := map[string][]float64{"x": {-7, 0, 3, nan}, "y": {2, 0, 4, 1}}
	root, err := Parse(text)
	if err != nil {
		return nil, err
	}
	program, err := Compile(root, map[string]Input{})
	if err != nil {
		return nil, err
	}
	const period, repeats = 4, blockSize/4 + 1
	var inputs [][]float64
	for _, name := range program.Names {
		inputs = append(inputs, slices.Repeat(append(values[name], 1, 2, 3, 4)[:period], repeats))
	}
	results := make([]float64, period*repeats)
	program.NewEvaluator().Evaluate(results, inputs)
	if first, last := results[:period], results[len(results)-period:]; fmt.Sprint(first) != fmt.Sprint(last) {
		return nil, fmt.Errorf("one block gives %v, and the next %v", first, last)
	}
	return results[:period], nil
}

func TestExpressions(t *testing.T) {
	for text, want := range map[string]string{
		`x + y * 2`:                    "[-3 0 11 NaN]",
		`$env["x"] / y`:                "[-3.5 NaN 0.75 NaN]",
		`x % 4`:                        "[-3 0 3 NaN]",
		`mod(x, 4)`:                    "[1 0 3 NaN]",
		`x ** 3`:                       "[-343 0 27 NaN]",
		`hypot(x * 1e200, y * 0)`:      "[7e+200 0 3e+200 NaN]",
		`max(x, y, 3)`:                 "[3 3 4 NaN]",
		`x ?? y`:                       "[-7 0 3 1]",
		`x != 3`:                       "[1 1 0 1]",
		`nil != x`:                     "[1 1 1 0]",
		`-1 < x < 3`:                   "[0 1 0 0]",
		`x and y`:                      "[1 0 1 0]",
		`x > 0 ? y : -y`:               "[-2 -0 4 -1]",
		`x + y in [7, x * 0]`:          "[0 1 1 0]",
		`y / 2 in 0..1`:                "[1 1 0 0]",
		`bitand(bitshr(x, 1), 1) == 0`: "[1 1 0 0]",
		`2 + 3`:                        "[5 5 5 5]",
		`x + 1 and y`:                  "not true or false",
		`x + "a"`:                      "can only be compared with a name",
		`x == "a" or x > 1`:            "both as a number and as text",
		`sqrt(x, y)`:                   "takes 1",
		`sqr(x)`:                       "did you mean 'sqrt'",
		`x in y`:                       "needs a list",
		`x AND y`:                      "in small letters",
	} {
		results, err := evaluate(text)
		if got := fmt.Sprint(results, err); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for _, seed := range []string{
		`hypot(x, y) > 3 ? x ?? 1 : -y`, `x + 1 not in [1, y] and z == "a"`, `min(x, 1, y) in 1..y`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := evaluate(text); err != nil && strings.HasPrefix(err.Error(), "one block gives") {
			t.Error(err)
		}
	})
}
