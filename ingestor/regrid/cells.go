package regrid

import (
	"image"
	"iter"
)

// This file measures rectangles of cells or pixels, and cuts them into pieces of work.

// offsetIn numbers the cells of a rectangle in C order.
func offsetIn(r image.Rectangle, x, y int) int { return (y-r.Min.Y)*r.Dx() + x - r.Min.X }

// squares yields the corner of each square that some cells touch, and their part in it.
func squares(cells image.Rectangle, side int) iter.Seq2[image.Point, image.Rectangle] {
	return func(yield func(image.Point, image.Rectangle) bool) {
		all := squaresAround(cells, side)
		for y := all.Min.Y; y < all.Max.Y && !cells.Empty(); y += side {
			for x := all.Min.X; x < all.Max.X; x += side {
				if !yield(image.Pt(x, y), image.Rect(x, y, x+side, y+side).Intersect(cells)) {
					return
				}
			}
		}
	}
}

func area(r image.Rectangle) int { return r.Dx() * r.Dy() }

// strips cuts some pixels into pieces of at most a number of them, which follow each other in C order.
func strips(pixels image.Rectangle, most int) iter.Seq[image.Rectangle] {
	return func(yield func(image.Rectangle) bool) {
		columns := max(1, min(pixels.Dx(), most))
		rows := most / columns
		for y := pixels.Min.Y; y < pixels.Max.Y; y += rows {
			for x := pixels.Min.X; x < pixels.Max.X; x += columns {
				if !yield(image.Rect(x, y, x+columns, y+rows).Intersect(pixels)) {
					return
				}
			}
		}
	}
}

func squareAt(corner image.Point, side int) image.Rectangle {
	return image.Rectangle{Min: corner, Max: corner.Add(image.Pt(side, side))}
}

// squaresAround widens a rectangle to multiples of a side, which is a power of two.
func squaresAround(r image.Rectangle, side int) image.Rectangle {
	return image.Rect(r.Min.X&-side, r.Min.Y&-side, (r.Max.X+side-1)&-side, (r.Max.Y+side-1)&-side)
}

func cellsOf(r image.Rectangle) iter.Seq[image.Point] {
	return func(yield func(image.Point) bool) {
		for y := r.Min.Y; y < r.Max.Y; y++ {
			for x := r.Min.X; x < r.Max.X; x++ {
				if !yield(image.Pt(x, y)) {
					return
				}
			}
		}
	}
}

// inHalves calls work for each half of some cells, cut across their longer side.
func inHalves(cells image.Rectangle, work func(image.Rectangle) error) error {
	first, second := cells, cells
	if cells.Dx() > cells.Dy() {
		first.Max.X -= cells.Dx() / 2
		second.Min.X = first.Max.X
	} else {
		first.Max.Y -= cells.Dy() / 2
		second.Min.Y = first.Max.Y
	}
	if err := work(first); err != nil {
		return err
	}
	return work(second)
}
