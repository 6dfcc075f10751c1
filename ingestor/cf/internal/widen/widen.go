// Package widen decodes the commonest stored types with vector instructions. The loops of
// cf.Encoding.Decode are its portable twin, and finish what it leaves over.
package widen

// Terms say what stored numbers stand for: NaN if they equal Marker, and else number*Scale + Offset.
type Terms struct{ Marker, Scale, Offset float64 }
