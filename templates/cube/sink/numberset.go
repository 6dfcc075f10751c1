package sink

import "slices"

// numberSet is a set of numbers, kept as the bounds of half-open ranges in ascending order.
type numberSet []int

func (s numberSet) has(number int) bool {
	bounds, _ := slices.BinarySearch(s, number+1)
	return bounds%2 == 1
}

// regridded returns the numbers that the same positions have in a grid of other counts.
func (s numberSet) regridded(from, to []int) numberSet {
	members := map[int]bool{}
	for i := 0; i+1 < len(s); i += 2 {
		for number := s[i]; number < s[i+1]; number++ {
			rest, next, stride := number, 0, 1
			for d := len(from) - 1; d >= 0; d-- {
				count := max(from[d], 1)
				next, rest, stride = next+rest%count*stride, rest/count, stride*to[d]
			}
			members[next] = true
		}
	}
	return numberSet{}.with(members)
}

// with returns the set with some numbers put in (true) or taken out (false).
func (s numberSet) with(changes map[int]bool) numberSet {
	var members []int
	for i := 0; i+1 < len(s); i += 2 {
		for number := s[i]; number < s[i+1]; number++ {
			if _, changed := changes[number]; !changed {
				members = append(members, number)
			}
		}
	}
	for number, member := range changes {
		if member {
			members = append(members, number)
		}
	}
	slices.Sort(members)
	set := numberSet{}
	for _, number := range members {
		if last := len(set) - 1; last >= 0 && set[last] == number {
			set[last]++
		} else {
			set = append(set, number, number+1)
		}
	}
	return set
}
