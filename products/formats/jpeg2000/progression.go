package jpeg2000

import (
	"cmp"
	"slices"
)

// The progression orders of table A.16, by layer, resolution, component and position from the outermost loop in.
const (
	orderLRCP = iota
	orderRLCP
	orderRPCL
	orderPCRL
	orderCPRL
)

// progression is an order for the packets within some bounds.
type progression struct {
	order                          int
	firstResolution, endResolution int
	firstComponent, endComponent   int
	endLayer                       int
}

// readPackets reads all packets of the tile in their order (B.12).
func (t *tile) readPackets() error {
	changes := t.coding.changes
	if changes == nil {
		changes = []progression{{
			order: t.coding.order, endLayer: t.coding.layers,
			endResolution: maxLevels + 1, endComponent: len(t.coding.components),
		}}
	}
	for _, p := range changes {
		if p.order > orderCPRL {
			return corrupt("it has the unknown progression order %d", p.order)
		}
		if err := t.spend(len(t.precincts)); err != nil {
			return err
		}
		for rest := p.sorted(t.precincts); len(rest) > 0; {
			count := p.withinLayer(rest)
			if err := t.readLayers(rest[:count], min(p.endLayer, t.coding.layers)); err != nil {
				return err
			}
			rest = rest[count:]
		}
	}
	return nil
}

// readLayers reads layer after layer of some precincts, but for the packets that an earlier progression has had.
func (t *tile) readLayers(precincts []*precinct, end int) error {
	for layer := range end {
		if err := t.spend(len(precincts)); err != nil {
			return err
		}
		for _, p := range precincts {
			if p.nextLayer != layer {
				continue
			}
			if err := t.readPacket(p); err != nil {
				return err
			}
			p.nextLayer++
		}
	}
	return nil
}

// sorted returns the precincts within the bounds, in the order of the loops other than that over layers.
func (p progression) sorted(all []precinct) (chosen []*precinct) {
	for i := range all {
		one := &all[i]
		hasResolution := one.resolution >= p.firstResolution && one.resolution < p.endResolution
		if hasResolution && one.component >= p.firstComponent && one.component < p.endComponent {
			chosen = append(chosen, one)
		}
	}
	slices.SortFunc(chosen, func(a, b *precinct) int {
		resolution, component := cmp.Compare(a.resolution, b.resolution), cmp.Compare(a.component, b.component)
		position := cmp.Or(cmp.Compare(a.position.Y, b.position.Y), cmp.Compare(a.position.X, b.position.X))
		switch p.order {
		case orderRPCL:
			return cmp.Or(resolution, position, component)
		case orderPCRL:
			return cmp.Or(position, component, resolution)
		case orderCPRL:
			return cmp.Or(component, position, resolution)
		}
		return cmp.Or(resolution, component, position)
	})
	return chosen
}

// withinLayer returns how many of the sorted precincts the next loop over layers goes around.
func (p progression) withinLayer(sorted []*precinct) int {
	count := 1
	for ; count < len(sorted); count++ {
		sameResolution := sorted[count].resolution == sorted[0].resolution
		if isWithin := p.order == orderLRCP || p.order == orderRLCP && sameResolution; !isWithin {
			break
		}
	}
	return count
}
