package model

// Stretch is consecutive steps that have the same holders, and had the same in an earlier timeline.
type Stretch struct {
	StepRange
	// Now is the first of the steps, and Then what it was before.
	Now, Then Step
	// Was is the position that the first step had, or -1 if the steps are new.
	Was int
}

// IsNew reports whether the earlier timeline lacked the steps.
func (s Stretch) IsNew() bool { return s.Was < 0 }

// Shift is how far the steps' earlier positions are from their present ones.
func (s Stretch) Shift() int { return s.Was - s.From }

// Stretches cuts a range of steps into stretches, by comparison with an earlier
// timeline. No stretch crosses the end of the earlier one.
func (t Timeline) Stretches(steps StepRange, before Timeline) (stretches []Stretch) {
	end := min(steps.To, t.Len())
	for from := steps.From; from < end; {
		limit := end
		if from < before.Len() {
			limit = min(end, before.Len())
		}
		next := t.stretchAt(StepRange{from, limit}, before)
		if last := len(stretches) - 1; last >= 0 && from != before.Len() && stretches[last].continuesWith(next) {
			stretches[last].To = next.To
		} else {
			stretches = append(stretches, next)
		}
		from = next.To
	}
	return stretches
}

// stretchAt returns a stretch that begins a range of steps, and lies within one segment of each timeline.
func (t Timeline) stretchAt(steps StepRange, before Timeline) Stretch {
	now := t.segmentAt(steps.From).first(steps.Len())
	stretch := Stretch{Now: now.step(0), Was: -1}
	was, found := before.Find(stretch.Now.Time)
	if found {
		then := before.segmentAt(was)
		stretch.Was, stretch.Then = was, then.step(0)
		now = now.first(now.times.SharedStart(then.times))
	} else if was < before.Len() {
		now.times = now.times.Before(before.At(was).Time)
	}
	stretch.StepRange = StepRange{steps.From, now.end()}
	return stretch
}

func (s Stretch) continuesWith(next Stretch) bool {
	consecutive := s.IsNew() == next.IsNew() && (s.IsNew() || s.Shift() == next.Shift())
	return consecutive && s.Now.holders == next.Now.holders && s.Then.holders == next.Then.holders
}
