package transforms

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/expr-lang/expr/parser"

	"github.com/firecube/firecube/ingestor/pieces"
)

func drawCondition(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	if depth > 0 {
		return fmt.Sprintf("%s(%s %s %s)", pick("", "not "), drawCondition(random, depth-1), pick("and", "or"), drawCondition(random, random.IntN(depth)))
	}
	column, operator, number := pick("id", "frp"), pick("<", "<=", "==", "!=", ">=", ">"), pick("0.1", "2", "-(1 - 4)", "30.0")
	return pick(
		column+operator+number, number+operator+column, column+pick(" == nil", " != nil", " in [2, 3]", " not in [1, 30]"),
		"(id - (1 - frp)) * 2"+operator+number, "$env['Site name']"+operator+"'north'", "date"+operator+"date('2024-01-02')",
	)
}

func TestColumnsAtATimeAgreeWithTheInterpreter(t *testing.T) {
	reader, random := table().Table, rand.New(rand.NewPCG(1, 2))
	reader.Next()
	rows := pieces.Rows{RecordBatch: reader.RecordBatch()}
	for range 300 {
		where := drawCondition(random, random.IntN(3))
		tree, err := parser.Parse(where)
		if err != nil {
			t.Fatal(err)
		}
		got, failed := conditionOf(tree.Node)(rows, []int32{0, 1, 2})
		want, err := interpreted(tree.Node)(rows, []int32{0, 1, 2})
		if failed != nil || err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %v and %v, want %v and %v", where, got, failed, want, err)
		}
	}
}
