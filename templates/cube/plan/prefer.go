package plan

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Preference says which of two overlapping items wins.
type Preference struct {
	Prefer []string `option:"prefer" shapes:"hint" help:"Patterns of file names, the best first, such as *_final.nc or final/*. Where two items overlap, the better one wins in any order of arrival."`
}

// CheckPrefer refuses a malformed pattern.
func (p Preference) CheckPrefer() error {
	for _, pattern := range p.Prefer {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("prefer=%s: %w", pattern, err)
		}
	}
	return nil
}

// rankOf is the number of the first pattern that an item matches. One that matches none comes after all that do.
func (p Preference) rankOf(uri, name string) int {
	matches := func(pattern string) bool {
		target := name
		pattern = strings.TrimPrefix(pattern, "/")
		if folders := strings.Count(pattern, "/"); folders > 0 {
			segments := strings.Split(uri, "/")
			target = path.Join(path.Join(segments[max(len(segments)-1-folders, 0):len(segments)-1]...), name)
		}
		matched, _ := path.Match(pattern, target) // CheckPrefer has seen the pattern
		return matched
	}
	if rank := slices.IndexFunc(p.Prefer, matches); rank >= 0 {
		return rank
	}
	return len(p.Prefer)
}

// preference is negative if an overlap's entry is preferred to the other item, positive if that is, and else 0.
func (p Preference) preference(o *overlap) int {
	return p.rankOf(o.own.URI, o.own.Name) - p.rankOf(o.other.URI, o.other.Name)
}

// disputeAll takes all that two items share for differing, with no need to read it. The worse item then
// holds none of it, even where the two agree, and so cannot conflict with a third.
func (o *overlap) disputeAll() {
	all := make([]int, len(o.shared))
	for i := range all {
		all[i] = i
	}
	o.differing = map[int][]int{}
	for step := o.From; step < o.To; step++ {
		o.differing[step] = all
	}
}

// turnOf has the overlaps that prefer decides settled first, since two items that both lose to a third need not agree.
func (p Preference) turnOf(o *overlap) int {
	if p.preference(o) != 0 {
		return 0
	}
	return 1
}
