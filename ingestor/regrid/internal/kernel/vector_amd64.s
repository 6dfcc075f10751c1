//go:build !purego

#include "textflag.h"

// HORNER stores four positions at an offset from DI, and moves their arguments in Y0 on.
// A value that is too large converts to the least integer, which lies outside every picture.
#define HORNER(offset, y, x) \
	VMULPD     Y0, Y14, y    \
	VADDPD     Y13, y, y     \
	VMULPD     Y0, y, y      \
	VADDPD     Y12, y, y     \
	VMULPD     Y0, y, y      \
	VADDPD     Y11, y, y     \
	VMULPD     Y0, y, y      \
	VADDPD     Y10, y, y     \
	VMULPD     Y9, y, y      \
	VCVTPD2DQY y, x          \
	VMOVDQU    x, offset(DI) \
	VADDPD     Y8, Y0, Y0

// func positionsAVX2(dst *int32, count int, terms *Terms, first *[4]float64, stride, scale float64)
TEXT ·positionsAVX2(SB), NOSPLIT, $0-48
	MOVQ         dst+0(FP), DI
	MOVQ         count+8(FP), CX
	MOVQ         terms+16(FP), SI
	MOVQ         first+24(FP), AX
	VMOVUPD      (AX), Y0
	VBROADCASTSD stride+32(FP), Y8
	VBROADCASTSD scale+40(FP), Y9
	VBROADCASTSD 0(SI), Y10
	VBROADCASTSD 8(SI), Y11
	VBROADCASTSD 16(SI), Y12
	VBROADCASTSD 24(SI), Y13
	VBROADCASTSD 32(SI), Y14

next:
	HORNER(0, Y1, X1)
	HORNER(16, Y2, X2)
	ADDQ $32, DI
	SUBQ $8, CX
	JNZ  next
	VZEROUPPER
	RET

// ALONG turns pairs of neighbouring pixels into the value between them, by the weights in Y0. It spoils Y6.
#define ALONG(pairs) \
	VPSRLD    $16, pairs, Y6    \
	VPAND     Y9, pairs, pairs  \
	VPXOR     Y12, Y6, Y6       \
	VPXOR     Y12, pairs, pairs \
	VPSUBD    pairs, Y6, Y6     \
	VPSUBD    Y12, pairs, pairs \
	VCVTDQ2PS Y6, Y6            \
	VCVTDQ2PS pairs, pairs      \
	VMULPS    Y0, Y6, Y6        \
	VADDPS    Y6, pairs, pairs

// func blendAVX2(dst *uint16, count int, xs, ys *int32, values *uint16, constants *blendConstants) (done int)
TEXT ·blendAVX2(SB), NOSPLIT, $0-56
	MOVQ         dst+0(FP), DI
	MOVQ         count+8(FP), CX
	MOVQ         xs+16(FP), R8
	MOVQ         ys+24(FP), R9
	MOVQ         values+32(FP), SI
	MOVQ         constants+40(FP), AX
	MOVL         0(AX), DX
	LEAQ         (SI)(DX*2), DX         // the second row
	VPCMPEQD     Y7, Y7, Y7
	VPSRLD       $16, Y7, Y9            // the low half of each element
	VPBROADCASTD 0(AX), Y8              // the width
	VPBROADCASTD 4(AX), Y11
	VPADDD       Y7, Y8, Y10            // the last column
	VPADDD       Y7, Y11, Y11           // the last row
	VPBROADCASTW 8(AX), Y13             // the fill value, in both halves
	VPBROADCASTD 12(AX), Y12            // the sign bit, or 0
	VBROADCASTSS 16(AX), Y14            // the weight of one step of a fraction
	XORQ         BX, BX

group:
	VMOVDQU  (R8)(BX*4), Y0
	VMOVDQU  (R9)(BX*4), Y1
	VPSRLD   $16, Y0, Y2
	VPSRLD   $16, Y1, Y3
	VPCMPGTD Y2, Y10, Y6
	VPCMPGTD Y3, Y11, Y7
	VPAND    Y6, Y7, Y6                 // the cells inside the picture
	VMOVDQA  Y6, Y7
	VPMADDWD Y8, Y3, Y3
	VPADDD   Y3, Y2, Y2
	VMOVDQA  Y13, Y4
	VMOVDQA  Y13, Y5
	VPGATHERDD Y6, (SI)(Y2*2), Y4
	VPGATHERDD Y7, (DX)(Y2*2), Y5

	VPCMPEQW Y13, Y4, Y2
	VPCMPEQW Y13, Y5, Y3
	VPOR     Y2, Y3, Y7                 // the halves in which a pixel is missing

	VPAND     Y9, Y0, Y0
	VPAND     Y9, Y1, Y1
	VCVTDQ2PS Y0, Y0
	VCVTDQ2PS Y1, Y1
	VMULPS    Y14, Y0, Y0
	VMULPS    Y14, Y1, Y1
	ALONG(Y4)
	ALONG(Y5)
	VSUBPS    Y4, Y5, Y5
	VMULPS    Y1, Y5, Y5
	VADDPS    Y5, Y4, Y4
	VCVTPS2DQ Y4, Y4

	// A missing pixel, or a value that equals the fill value, needs care unless all four pixels are missing.
	VPCMPEQW Y13, Y4, Y5
	VPAND    Y9, Y5, Y5
	VPOR     Y5, Y7, Y7
	VPAND    Y2, Y3, Y2
	VPCMPEQD Y3, Y3, Y3
	VPCMPEQD Y3, Y2, Y2
	VPTEST   Y7, Y2
	JCC      stop

	VPAND        Y9, Y4, Y4
	VEXTRACTI128 $1, Y4, X5
	VPACKUSDW    X5, X4, X4
	VMOVDQU      X4, (DI)(BX*2)
	ADDQ         $8, BX
	CMPQ         BX, CX
	JB           group

stop:
	MOVQ BX, done+48(FP)
	VZEROUPPER
	RET
