//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The predicates of VCMPPD and VCMPPS.
#define EQUAL $0
#define UNORDERED $3
#define ORDERED $7

// SPREAD fills a register with a constant of 64 bits.
#define SPREAD(bits, x, y) \
	MOVQ         bits, AX; \
	VMOVQ        AX, x;    \
	VPBROADCASTQ x, y

// TERMS loads four values into Y0 and which of them are numbers into Y1, and adds their terms to Y14.
#define TERMS \
	VMOVUPD   (SI)(BX*8), Y0;      \
	VCMPPD    ORDERED, Y0, Y0, Y1; \
	VPSRLQ    $32, Y0, Y2;         \
	VPXOR     Y0, Y2, Y2;          \
	VPXOR     Y13, Y2, Y2;         \
	VPAND     Y1, Y2, Y2;          \
	VPMOVZXDQ (DX)(BX*4), Y3;      \
	VPMULUDQ  Y3, Y2, Y2;          \
	VPADDQ    Y2, Y14, Y14

// TOTAL adds the lanes of Y14 up in AX.
#define TOTAL \
	VEXTRACTI128 $1, Y14, X0;   \
	VPADDQ       X0, X14, X0;   \
	VPSHUFD      $0x4e, X0, X1; \
	VPADDQ       X0, X1, X0;    \
	VMOVQ        X0, AX

// COUNTS loads four counts into Y1 as floats. They become the last digits of 2^52, which is in Y13.
#define COUNTS \
	VPMOVZXDQ (DX)(BX*4), Y1; \
	VPOR      Y13, Y1, Y1;    \
	VSUBPD    Y13, Y1, Y1

#define NEXT(loop) \
	ADDQ $4, BX; \
	CMPQ BX, CX; \
	JLT  loop

// func digestAVX2(values *float64, keys *uint32, n int) uint64
TEXT ·digestAVX2(SB), NOSPLIT, $0-32
	MOVQ  values+0(FP), SI
	MOVQ  keys+8(FP), DX
	MOVQ  n+16(FP), CX
	SPREAD($const_salt, X13, Y13)
	VPXOR Y14, Y14, Y14
	XORQ  BX, BX

loop:
	TERMS
	NEXT(loop)
	TOTAL
	MOVQ AX, ret+24(FP)
	VZEROUPPER
	RET

// func addAVX2(values *float64, keys *uint32, n int, sums *float64, counts *uint32) uint64
TEXT ·addAVX2(SB), NOSPLIT, $0-48
	MOVQ  values+0(FP), SI
	MOVQ  keys+8(FP), DX
	MOVQ  n+16(FP), CX
	MOVQ  sums+24(FP), DI
	MOVQ  counts+32(FP), R8
	SPREAD($const_salt, X13, Y13)
	VPXOR Y14, Y14, Y14
	XORQ  BX, BX

loop:
	TERMS
	VANDPD  Y1, Y0, Y0
	VADDPD  (DI)(BX*8), Y0, Y0
	VMOVUPD Y0, (DI)(BX*8)

	// The mask of a number is -1, so subtracting it counts the number.
	VEXTRACTF128 $1, Y1, X2
	VSHUFPS      $0x88, X2, X1, X1
	VMOVDQU      (R8)(BX*4), X2
	VPSUBD       X1, X2, X2
	VMOVDQU      X2, (R8)(BX*4)
	NEXT(loop)
	TOTAL
	MOVQ         AX, ret+40(FP)
	VZEROUPPER
	RET

// func resultsAVX2(dst, values *float64, counts *uint32, n int, divide bool)
TEXT ·resultsAVX2(SB), NOSPLIT, $0-33
	MOVQ    dst+0(FP), DI
	MOVQ    values+8(FP), SI
	MOVQ    counts+16(FP), DX
	MOVQ    n+24(FP), CX
	MOVBQZX divide+32(FP), R8
	SPREAD($0x4330000000000000, X13, Y13)
	VPXOR   Y14, Y14, Y14
	XORQ    BX, BX

loop:
	COUNTS
	VMOVUPD (SI)(BX*8), Y0
	TESTQ   R8, R8
	JZ      mask
	VDIVPD  Y1, Y0, Y0

mask:
	// A float with all bits set is a NaN.
	VCMPPD  EQUAL, Y14, Y1, Y1
	VORPD   Y1, Y0, Y0
	VMOVUPD Y0, (DI)(BX*8)
	NEXT(loop)
	VZEROUPPER
	RET

// func remaindersAVX2(published, sums *float64, counts *uint32, n int, isMean bool)
TEXT ·remaindersAVX2(SB), NOSPLIT, $0-33
	MOVQ    published+0(FP), DI
	MOVQ    sums+8(FP), SI
	MOVQ    counts+16(FP), DX
	MOVQ    n+24(FP), CX
	MOVBQZX isMean+32(FP), R8
	SPREAD($0x4330000000000000, X13, Y13)
	XORQ    BX, BX

loop:
	VMOVUPD (DI)(BX*8), Y0
	TESTQ   R8, R8
	JZ      subtract
	COUNTS
	VMULPD  Y1, Y0, Y0

subtract:
	// Only a finite number less itself is a number.
	VSUBPD  Y0, Y0, Y1
	VCMPPD  ORDERED, Y1, Y1, Y1
	VANDPD  Y1, Y0, Y0
	VMOVUPD (SI)(BX*8), Y1
	VSUBPD  Y0, Y1, Y1
	VMOVUPD Y1, (DI)(BX*8)
	NEXT(loop)
	VZEROUPPER
	RET

// func narrowAVX2(dst *float32, values *float64, n int, fill float32)
TEXT ·narrowAVX2(SB), NOSPLIT, $0-28
	MOVQ         dst+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         n+16(FP), CX
	VBROADCASTSS fill+24(FP), X13
	XORQ         BX, BX

loop:
	VCVTPD2PSY (SI)(BX*8), X0
	VCMPPS     UNORDERED, X0, X0, X1
	VBLENDVPS  X1, X13, X0, X0
	VMOVUPS    X0, (DI)(BX*4)
	NEXT(loop)
	VZEROUPPER
	RET
