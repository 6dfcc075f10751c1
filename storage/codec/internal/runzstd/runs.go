package runzstd

import "github.com/firecube/firecube/storage/codec/internal/kernel"

// overcopy is the size of the one move that copies most stretches of literals.
const overcopy = 32

// findRuns splits src into its runs and the bytes that remain.
func (e *encoder) findRuns(src []byte) parsed {
	edges := kernel.FindRuns(&e.edges, src)
	if len(edges) == 0 {
		return parsed{literals: src}
	}
	sequences := e.sequences[:len(edges)/2]
	from, kept := 0, 0
	for i := range sequences {
		start, end := int(edges[2*i])+1, int(edges[2*i+1])+kernel.ShortestRun-1
		sequences[i] = sequence{uint16(start - from), uint16(end - start)}
		e.keep(kept, src[from:], start-from)
		from, kept = end, kept+start-from
	}
	kept += copy(e.literals[kept:], src[from:])
	return parsed{literals: e.literals[:kept], sequences: sequences}
}

// keep copies n bytes of src to a position among the literals.
func (e *encoder) keep(at int, src []byte, n int) {
	if n <= overcopy && overcopy <= len(src) {
		*(*[overcopy]byte)(e.literals[at:]) = [overcopy]byte(src)
	} else {
		copy(e.literals[at:], src[:n])
	}
}
