package transforms

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/pieces"
)

// condition returns those of some rows, which rise, that meet it. It may overwrite among.
type condition func(rows pieces.Rows, among []int32) ([]int32, error)

func (c condition) and(other condition) condition {
	return func(rows pieces.Rows, among []int32) ([]int32, error) {
		kept, err := c(rows, among)
		if err != nil {
			return nil, err
		}
		return other(rows, kept)
	}
}

func (c condition) or(other condition) condition { return c.not().and(other.not()).not() }

func (c condition) not() condition {
	return func(rows pieces.Rows, among []int32) ([]int32, error) {
		met, err := c(rows, slices.Clone(among))
		return slices.DeleteFunc(among, func(row int32) bool {
			found := len(met) > 0 && met[0] == row
			if found {
				met = met[1:]
			}
			return found
		}), err
	}
}

// rowTest is only asked about rows that have a value.
type rowTest func(row int) (bool, error)

// onColumn is the condition that a column has a value which passes a test.
func onColumn(name string, testOf func(frame.Column) (rowTest, error)) condition {
	return func(rows pieces.Rows, among []int32) ([]int32, error) {
		column, err := columnOf(rows, name)
		if err != nil || column.DataType().ID() == arrow.NULL {
			return nil, err
		}
		test, err := testOf(column)
		if err != nil {
			return nil, columnError(name, err)
		}
		kept, isNull := among[:0], frame.Nulls(column.Array)
		for _, row := range among {
			if isNull(int(row)) {
				continue
			}
			if passes, err := test(int(row)); err != nil {
				return nil, columnError(name, err)
			} else if passes {
				kept = append(kept, row)
			}
		}
		return kept, nil
	}
}

func columnError(name string, err error) error { return fmt.Errorf("the column '%s' %w", name, err) }
