package grib

import (
	"fmt"
	"math"
)

// section is read by octet numbers, which start at 1 as in the specification.
// Octets past its end read as zero; need refuses a section that lacks them.
type section []byte

func (s section) need(octets int, name string) error {
	if len(s) < octets {
		return fmt.Errorf("its %s section has %d bytes and needs %d; the file is corrupt", name, len(s), octets)
	}
	return nil
}

func (s section) uint(octet, size int) int {
	value := 0
	for _, b := range s.octets(octet, size) {
		value = value<<8 | int(b)
	}
	return value
}

func (s section) octets(octet, size int) []byte {
	if octet+size-1 > len(s) {
		return nil
	}
	return s[octet-1:][:size]
}

// int reads a sign bit and a magnitude.
func (s section) int(octet, size int) int {
	value, sign := s.uint(octet, size), 1<<(8*size-1)
	if value&sign != 0 {
		return sign - value
	}
	return value
}

func (s section) missing(octet, size int) bool { return s.uint(octet, size) == 1<<(8*size)-1 }

// scaled reads a decimal scale factor and the value after it; a missing one is 0.
func (s section) scaled(octet int) float64 {
	switch factor, value := s.int(octet, 1), float64(s.int(octet+1, 4)); {
	case s.missing(octet+1, 4):
		return 0
	case s.missing(octet, 1):
		return value
	case factor < 0:
		return value * math.Pow10(-factor)
	default:
		return value / math.Pow10(factor)
	}
}

func (s section) ieee(octet int) float64 {
	return float64(math.Float32frombits(uint32(s.uint(octet, 4))))
}

// ibm reads a System/360 float, which edition 1 uses.
func (s section) ibm(octet int) float64 {
	head := s.uint(octet, 1)
	return float64(1-head>>7*2) * math.Ldexp(float64(s.uint(octet+1, 3)), 4*(head&127-64)-24)
}
