package codeblock

import "math/bits"

// scan makes one pass over the block.
func (d *Decoder) scan(kind int) {
	isFast := hasAssembly && !d.isRaw && !d.portable
	for stripe := range d.stripes {
		first := d.firstGroup(stripe)
		for at := first; at < first+d.stride-1; at++ {
			switch kind {
			case significancePass:
				d.propagateGroup(at, isFast)
			case refinementPass:
				d.refineGroup(at, isFast)
			default:
				d.cleanGroup(at, isFast)
			}
		}
	}
}

// propagateGroup codes the insignificant coefficients that have a significant neighbour (D.3.1).
func (d *Decoder) propagateGroup(at int, isFast bool) {
	g := &d.groups[at]
	open := g.inside &^ g.significant
	if open == 0 {
		return
	}
	g.visited = open & d.nearSignificant(at)
	switch {
	case g.visited == 0:
	case isFast:
		propagateFast(d, g, &d.columns[at*groupWidth], &d.values[at*groupSize], open)
	default:
		d.propagate(at, open)
	}
}

// refineGroup codes one more bit of the coefficients that were significant before this plane (D.3.3).
func (d *Decoder) refineGroup(at int, isFast bool) {
	g := &d.groups[at]
	todo := g.significant &^ g.visited
	if todo == 0 {
		return
	}
	// A coefficient's context is the first of three, plus its bits in these two words.
	second, third := g.refined, g.refined
	if todo != g.refined {
		second |= d.nearSignificant(at)
	}
	g.refined = todo
	if isFast {
		refineFast(d, &d.values[at*groupSize], todo, second, third)
	} else {
		d.refine(at, todo, second, third)
	}
}

// cleanGroup codes the coefficients that the plane's other passes have left (D.3.4).
func (d *Decoder) cleanGroup(at int, isFast bool) {
	g := &d.groups[at]
	todo := g.inside &^ g.significant &^ g.visited
	g.visited = 0
	switch {
	case todo == 0:
	case isFast:
		cleanFast(d, g, &d.columns[at*groupWidth], &d.values[at*groupSize], todo)
	default:
		d.clean(at, todo)
	}
}

// nearSignificant returns the coefficients of a group that have a significant neighbour.
func (d *Decoder) nearSignificant(at int) uint64 {
	const lastColumn = groupSize - stripeHeight
	var seenBelow uint64
	if d.block.Style&verticallyCausal == 0 {
		seenBelow = bottomRow
	}
	upper, own, lower := d.groups[at-d.stride-1:][:3], d.groups[at-1:][:3], d.groups[at+d.stride-1:][:3]
	// Each of these has the columns on the left and on the right of the group's, laid over each other.
	beside := func(three []group) uint64 {
		middle := three[1].significant
		fromLeft := middle<<stripeHeight | three[0].significant>>lastColumn
		fromRight := middle>>stripeHeight | three[2].significant<<lastColumn
		return fromLeft | fromRight
	}
	near := beside(own)
	wide := near | own[1].significant
	near |= wide<<1&^topRow | wide>>1&^bottomRow
	near |= (beside(upper) | upper[1].significant) >> (stripeHeight - 1) & topRow
	near |= (beside(lower) | lower[1].significant) << (stripeHeight - 1) & seenBelow
	return near
}

// neighbourhoods returns the significance around a coefficient in its lowest nine bits, and the rows below above them.
func (d *Decoder) neighbourhoods(at, i int) uint32 {
	three := d.columns[at*groupWidth+i>>2-1:][:3]
	return (three[0].significant | three[1].significant<<1 | three[2].significant<<2) >> (3 * (i & 3))
}

func (d *Decoder) bit(context uint8) uint32 {
	if d.isRaw {
		return d.rawBit()
	}
	return d.decide(context)
}

func (d *Decoder) uniform(count int) (value int) {
	for range count {
		value = value<<1 | int(d.decide(uniformContext))
	}
	return value
}

// propagate starts with the group's visited coefficients, and adds to them those of open that gain a neighbour.
func (d *Decoder) propagate(at int, open uint64) {
	g := &d.groups[at]
	for todo := g.visited; todo != 0; {
		i := bits.TrailingZeros64(todo)
		todo &= todo - 1
		if near := d.neighbourhoods(at, i); d.bit(d.contexts[near%512]) != 0 {
			d.makeSignificant(at, i, near)
			todo |= d.later[i] & open
			g.visited |= todo
		}
	}
}

func (d *Decoder) refine(at int, todo, second, third uint64) {
	values := d.values[at*groupSize:][:groupSize]
	for ; todo != 0; todo &= todo - 1 {
		i := bits.TrailingZeros64(todo) & 63
		bit := d.bit(uint8(firstRefineContext + second>>i&1 + third>>i&1))
		values[i] += (2*bit - 1) * d.half
	}
}

func (d *Decoder) clean(at int, todo uint64) {
	const wholeColumn = 1<<stripeHeight - 1
	for todo != 0 {
		i := bits.TrailingZeros64(todo)
		near := d.neighbourhoods(at, i)
		isRun := near == 0 && i%stripeHeight == 0 && todo>>i&wholeColumn == wholeColumn
		switch {
		case !isRun:
			todo &= todo - 1
			if d.decide(d.contexts[near%512]) != 0 {
				d.makeSignificant(at, i, near)
			}
		case d.decide(runContext) == 0:
			todo &^= wholeColumn << i
		default:
			i += d.uniform(2)
			todo &^= 2<<i - 1
			d.makeSignificant(at, i, 0)
		}
	}
}

// makeSignificant decodes a coefficient's sign (D.3.2), and tells its neighbours.
func (d *Decoder) makeSignificant(at, i int, near uint32) {
	x, row := at*groupWidth+i>>2, i&3
	three := d.columns[x-1:][:3]
	var sign uint32
	if d.isRaw {
		sign = d.rawBit()
	} else {
		signs := (three[0].negative | three[1].negative<<1 | three[2].negative<<2) >> (3 * row)
		entry := d.signContexts[near&sides|signs&sides>>1]
		sign = d.decide(entry>>1) ^ uint32(entry&1)
	}
	own, echo := &three[1], &d.columns[x+d.echoOffset[row]]
	own.significant |= d.ownBit[row]
	own.negative |= d.ownBit[row] & -sign
	echo.significant |= d.echoBit[row]
	echo.negative |= d.echoBit[row] & -sign
	d.groups[at].significant |= 1 << (i & 63)
	d.values[at*groupSize+i] = sign<<31 | 3*d.half
}
