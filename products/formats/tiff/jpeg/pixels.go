package jpeg

// inverseDCT is the algorithm of Loeffler, Ligtenberg and Moschytz in 13-bit fixed
// point, with two more bits kept between columns and rows.
func inverseDCT(dst []byte, stride int, coefficients *[64]int32) {
	var columns, rows [64]int32
	transform(&columns, coefficients, 11)
	transform(&rows, &columns, 18)
	for y := range 8 {
		for x, value := range rows[8*y : 8*y+8] {
			dst[y*stride+x] = clamp(value + 128)
		}
	}
}

// transform turns each column of src into a row of dst.
func transform(dst, src *[64]int32, shift uint) {
	for i := range 8 {
		half := int32(1) << (shift - 1)
		sum, difference := (src[i]+src[i+32])<<13+half, (src[i]-src[i+32])<<13+half
		shared := (src[i+16] + src[i+48]) * 4433
		outer, inner := shared+src[i+16]*6270, shared-src[i+48]*15137
		even := [4]int32{sum + outer, difference + inner, difference - inner, sum - outer}

		s1, s3, s5, s7 := src[i+8], src[i+24], src[i+40], src[i+56]
		all := (s1 + s3 + s5 + s7) * 9633
		r17, r35, r37, r15 := (s1+s7)*-7373, (s3+s5)*-20995, all-(s3+s7)*16069, all-(s1+s5)*3196
		odd := [4]int32{s1*12299 + r17 + r15, s3*25172 + r35 + r37, s5*16819 + r35 + r15, s7*2446 + r17 + r37}
		for k := range 4 {
			dst[8*i+k], dst[8*i+7-k] = (even[k]+odd[k])>>shift, (even[k]-odd[k])>>shift
		}
	}
}

func clamp(value int32) byte { return byte(max(0, min(value, 255))) }

func (d *decoder) pixels() []byte {
	rowBytes := d.width * d.Components
	for y := range d.height {
		row := d.room[y*rowBytes:][:rowBytes]
		for i := range d.components {
			c := &d.components[i]
			c.upsample(row[i:], d.Components, y, d.across/c.across, d.down/c.down)
		}
		for ; d.YCbCr && len(row) >= 3; row = row[3:] {
			const half = 1 << 15
			luma, blue, red := int32(row[0]), int32(row[1])-128, int32(row[2])-128
			row[0] = clamp(luma + (91881*red+half)>>16)
			row[1] = clamp(luma + (half-22554*blue-46802*red)>>16)
			row[2] = clamp(luma + (116130*blue+half)>>16)
		}
	}
	return d.room[:d.height*rowBytes]
}

// upsample writes row y of the image at every step of dst. A factor of two is
// interpolated 3:1, with a rounding bias that alternates; any other repeats samples.
func (c *component) upsample(dst []byte, step, y, wider, higher int) {
	near := c.samples[y/higher*c.stride:][:c.width]
	far := c.samples[max(0, min(y/higher+2*(y&1)-1, c.height-1))*c.stride:][:c.width]
	for x := 0; x*step < len(dst); x++ {
		var value int
		switch own, other := x/2, max(0, min(x/2+2*(x&1)-1, c.width-1)); {
		case wider == 1 && higher == 1:
			value = int(near[x])
		case wider == 2 && higher == 2 && c.width > 2:
			value = (9*int(near[own]) + 3*(int(far[own])+int(near[other])) + int(far[other]) + 8 - x&1) >> 4
		case wider == 2 && higher == 1 && c.width > 2:
			value = (3*int(near[own]) + int(near[other]) + 1 + x&1) >> 2
		case wider == 1 && higher == 2:
			value = (3*int(near[x]) + int(far[x]) + 1 + y&1) >> 2
		default:
			value = int(near[x/wider])
		}
		dst[x*step] = byte(value)
	}
}
