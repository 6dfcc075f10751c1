package jpeg2000

import "math"

// mixed is the number of components that a component transform takes.
const mixed = 3

// isMixed reports whether the component transform applies. With fewer components its flag means nothing.
func (c *coding) isMixed() bool { return c.transformsComponents && len(c.components) >= mixed }

// deliver decodes the wanted components and passes on their rows.
func (t *tile) deliver(wanted request) error {
	for component := wanted.first; component < wanted.first+wanted.count; {
		first, count := component, 1
		if t.coding.isMixed() && component < mixed {
			first, count = 0, mixed
		}
		var err error
		if t.coding.components[first].isReversible {
			err = deliverTogether(t, first, count, reversible, wanted)
		} else {
			err = deliverTogether(t, first, count, irreversible, wanted)
		}
		if err != nil {
			return err
		}
		component = first + count
	}
	return nil
}

// deliverTogether decodes and passes on one component, or the three of a component transform (annex G).
func deliverTogether[T sample](t *tile, first, count int, w *wavelet[T], wanted request) error {
	planes := make([]*plane[T], count)
	for i := range planes {
		var err error
		if planes[i], err = reconstruct(t, first+i, w); err != nil {
			return err
		}
		defer w.recycle(planes[i])
	}
	if count == mixed {
		w.mix(planes[0].values, planes[1].values, planes[2].values)
	}
	origin := t.image.area.Min
	area := wanted.region.Add(origin).Intersect(t.area)
	samples := make([]int32, area.Dx())
	for component := max(first, wanted.first); component < min(first+count, wanted.first+wanted.count); component++ {
		kind := t.image.Components[component]
		half := int32(1) << (kind.Bits - 1)
		shift := half
		if kind.Signed {
			shift = 0
		}
		for y := area.Min.Y; y < area.Max.Y; y++ {
			w.round(samples, planes[component-first].row(y)[area.Min.X-t.area.Min.X:], half, shift)
			wanted.visit(Row{component, area.Min.X - origin.X, y - origin.Y, samples})
		}
	}
	return nil
}

func mixReversibly(first, second, third []int32) {
	for i, luminance := range first {
		green := luminance - (second[i]+third[i])>>2
		first[i], second[i], third[i] = third[i]+green, green, second[i]+green
	}
}

func mixIrreversibly(first, second, third []float32) {
	for i, luminance := range first {
		blue, red := second[i], third[i]
		first[i] = luminance + float32(red*1.402)
		second[i] = luminance - float32(blue*0.34413) - float32(red*0.71414)
		third[i] = luminance + float32(blue*1.772)
	}
}

// clampIntegers keeps the samples within half of their range from zero, and then shifts them.
func clampIntegers(dst, src []int32, half, shift int32) {
	for i, value := range src[:len(dst)] {
		dst[i] = max(-half, min(value, half-1)) + shift
	}
}

// roundFloats does the same after rounding.
func roundFloats(dst []int32, src []float32, half, shift int32) {
	for i, value := range src[:len(dst)] {
		rounded := int64(math.RoundToEven(float64(value)))
		dst[i] = int32(max(int64(-half), min(rounded, int64(half-1)))) + shift
	}
}
