package grib

import "sync"

// Implied is what the name of a field's parameter says already. The name t2m implies
// a kind of level and its value, and avg_tprate a statistic.
type Implied struct{ LevelKind, LevelValue, Statistic bool }

// implications keeps what impliedBy has worked out, as files repeat their fields.
var implications sync.Map

// Implied asks the tables whether the parameter would have another name under other circumstances.
func (f *Field) Implied() Implied { return impliedBy(f.namingQuestion()) }

func impliedBy(asked question) Implied {
	if known, ok := implications.Load(asked); ok {
		return known.(Implied)
	}
	const missing = 255
	own := lookUpParameter(asked)
	renames := func(change func(*clues)) bool {
		q := asked
		change(&q.clues)
		other := lookUpParameter(q)
		return own != nil && (other == nil || other.Name != own.Name)
	}
	implied := Implied{
		LevelKind:  renames(func(c *clues) { c.first, c.second = missing, missing }),
		LevelValue: renames(func(c *clues) { c.firstValue++ }),
		Statistic:  renames(func(c *clues) { c.statistic, c.inner = missing, missing }),
	}
	implications.Store(asked, implied)
	return implied
}
