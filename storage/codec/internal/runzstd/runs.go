package runzstd

import "github.com/firecube/firecube/storage/codec/internal/kernel"

// overcopy is the size of the one move that copies most stretches of literals.
const overcopy = 32

// sequence is some literals followed by repeats of the last of them.
type sequence struct{ literals, repeats uint16 }

// findRuns splits src into its runs and the bytes that remain.
func (e *encoder) findRuns(src []byte) ([]byte, []sequence) {
	edges := kernel.FindRuns(&e.edges, src)
	if len(edges) == 0 {
		return src, nil
	}
	sequences := e.sequences[:len(edges)/2]
	from, kept := 0, 0
	for i := range sequences {
		start, end := int(edges[2*i])+1, int(edges[2*i+1])+kernel.ShortestRun-1
		sequences[i] = sequence{uint16(start - from), uint16(end - start)}
		if start-from <= overcopy && from+overcopy <= len(src) {
			*(*[overcopy]byte)(e.literals[kept:]) = [overcopy]byte(src[from:])
		} else {
			copy(e.literals[kept:], src[from:start])
		}
		from, kept = end, kept+start-from
	}
	kept += copy(e.literals[kept:], src[from:])
	return e.literals[:kept], sequences
}
