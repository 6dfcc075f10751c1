// Package sample makes the data that the codecs are tested on.
package sample

import "math/rand/v2"

// Bytes returns n bytes, the same for a seed, in stretches of the kinds that take
// different paths through a compressor: noise, runs, skewed bytes and repeats.
func Bytes(seed uint64, n int) []byte {
	random := rand.New(rand.NewPCG(seed, 0))
	upTo := func(bits int) int { return 1 + random.IntN(1<<random.IntN(bits+1)) }
	kinds := []int{random.IntN(5), random.IntN(5), random.IntN(5)}[:1+random.IntN(3)]
	longest := 3 + random.IntN(15)
	data := make([]byte, 1, n+1)
	for len(data) <= n {
		kind, base := kinds[random.IntN(len(kinds))], byte(upTo(9))
		alphabet, distance := upTo(8), min(upTo(16), len(data))
		for range min(upTo(longest), n+1-len(data)) {
			next := base
			switch kind {
			case 0:
				next = byte(random.Uint32())
			case 1:
				next = byte(random.IntN(alphabet))
			case 2:
				next = byte(random.ExpFloat64() * 1.5)
			case 3:
				next = data[len(data)-distance]
			}
			data = append(data, next)
		}
	}
	return data[1:]
}
