package period

import (
	"math"
	"strconv"
	"time"

	"github.com/firecube/firecube/ingestor/cf"
)

// Age is a flag for how long ago something was.
type Age time.Duration

// Set reads a text such as 30d, 6h or 1h30m.
func (a *Age) Set(text string) error { return (*cf.Duration)(a).UnmarshalText([]byte(text)) }

// String is empty for no time at all, so that help shows no default.
func (a *Age) String() string {
	if *a == 0 {
		return ""
	}
	return time.Duration(*a).String()
}

// Spell rounds to a tenth of a unit that suits the age.
func (a Age) Spell() string {
	number, unit := time.Duration(a).Minutes(), "m"
	switch hours := time.Duration(a).Hours(); {
	case hours >= 48:
		number, unit = hours/24, "d"
	case hours >= 1:
		number, unit = hours, "h"
	}
	return strconv.FormatFloat(math.Round(number*10)/10, 'f', -1, 64) + unit
}

// Type names the flag's value in help.
func (*Age) Type() string { return "AGE" }
