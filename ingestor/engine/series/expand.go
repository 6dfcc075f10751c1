package series

import (
	"errors"
	"fmt"
	"time"

	"github.com/firecube/firecube/ingestor/cf"
)

// The options that list the values of {step} and {member}. A product may have them too.
const (
	StepsKey   = "steps"
	MembersKey = "members"
)

// Values are what the fields of a pattern run over.
type Values struct {
	Options
	// Steps and Members are the options of those names, as typed.
	Steps, Members string
	Now            time.Time
}

// Address is where one file of a series would be.
type Address struct {
	Location string
	// Time is zero if the pattern has none.
	Time time.Time
}

// Expand returns each address once, the earliest time first.
func (p Pattern) Expand(v Values) (addresses []Address, err error) {
	times, steps, members := []time.Time{{}}, []time.Duration{0}, []int64{0}
	if p.HasTime() {
		if times, err = v.times(p, v.Now.UTC()); err != nil {
			return nil, err
		}
	}
	if p.has(stepField, validField) {
		if steps, err = p.steps(v.Steps); err != nil {
			return nil, fmt.Errorf("%s: %w", StepsKey, err)
		}
	}
	if p.has(memberField) {
		if members, err = parseMembers(v.Members); err != nil {
			return nil, fmt.Errorf("%s: %w", MembersKey, err)
		}
	}
	count := float64(len(times)) * float64(len(steps)) * float64(len(members))
	for _, own := range p.parts {
		count *= float64(max(len(own.texts), 1))
	}
	if count > MaxFiles {
		return nil, errTooMany
	}

	seen := map[string]bool{}
	for _, t := range times {
		for _, step := range steps {
			for _, member := range members {
				for _, location := range p.fill(t, step, member) {
					if !seen[location] {
						seen[location], addresses = true, append(addresses, Address{location, t})
					}
				}
			}
		}
	}
	return addresses, nil
}

func (p Pattern) steps(text string) ([]time.Duration, error) {
	steps, err := cf.ParseList(text, cf.ParseForecastStep)
	if err != nil {
		return nil, err
	}
	if len(steps) == 0 {
		return nil, errors.New("an input with a {step} or {valid_time} field needs it, as in --steps 0-48/3")
	}
	for _, step := range steps {
		if step%time.Hour != 0 && p.has(stepField) {
			return nil, fmt.Errorf("{step} counts whole hours, and %s is none; "+
				"write a list such as {00,30} in its place", step)
		}
	}
	return steps, nil
}

func parseMembers(text string) ([]int64, error) {
	members, err := cf.ParseList(text, cf.ParseMember)
	if err == nil && len(members) == 0 {
		err = errors.New("an input with a {member} field needs it, as in --members 1-30")
	}
	return members, err
}

// fill returns a location for each choice from the pattern's lists.
func (p Pattern) fill(t time.Time, step time.Duration, member int64) []string {
	locations := []string{""}
	for _, own := range p.parts {
		var longer []string
		texts := own.spell(t, step, member)
		for _, start := range locations {
			for _, text := range texts {
				longer = append(longer, start+text)
			}
		}
		locations = longer
	}
	return locations
}

func (p part) spell(t time.Time, step time.Duration, member int64) []string {
	var text string
	switch p.name {
	case timeField:
		text, _ = formatTime(t, p.format) // Parse has checked the format
	case validField:
		text, _ = formatTime(t.Add(step), p.format)
	case stepField:
		text = fmt.Sprintf(p.format, int64(step/time.Hour))
	case memberField:
		text = fmt.Sprintf(p.format, member)
	default:
		return p.texts
	}
	return []string{text}
}
