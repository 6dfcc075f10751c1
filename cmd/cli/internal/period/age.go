package period

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// Age is a flag for how long ago something was. It has days, which time.Duration lacks.
type Age time.Duration

// maxDays is within what a time.Duration holds.
const maxDays = 100_000

// Set reads a text such as 30d, 6h or 1h30m.
func (a *Age) Set(text string) error {
	length, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, fault := strconv.ParseFloat(number, 64); fault == nil && days >= 0 && days <= maxDays {
			length, err = time.Duration(days*float64(24*time.Hour)), nil
		}
	}
	if err != nil || length < 0 {
		return errors.New("want a length of time, such as 30d, 6h or 90m")
	}
	*a = Age(length)
	return nil
}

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
