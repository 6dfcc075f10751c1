//go:build !purego

#include "textflag.h"

// 64, 63, ... 1: how often each byte of a round counts in Adler-32's second sum.
DATA weights<>+0(SB)/8, $0x393a3b3c3d3e3f40
DATA weights<>+8(SB)/8, $0x3132333435363738
DATA weights<>+16(SB)/8, $0x292a2b2c2d2e2f30
DATA weights<>+24(SB)/8, $0x2122232425262728
DATA weights<>+32(SB)/8, $0x191a1b1c1d1e1f20
DATA weights<>+40(SB)/8, $0x1112131415161718
DATA weights<>+48(SB)/8, $0x090a0b0c0d0e0f10
DATA weights<>+56(SB)/8, $0x0102030405060708
GLOBL weights<>(SB), RODATA|NOPTR, $64

// TOTAL adds up the eight 32-bit lanes of y, whose lower half is x, into AX.
#define TOTAL(y, x) \
	VEXTRACTI128 $1, y, X3; \
	VPADDD       X3, x, x; \
	VPHADDD      x, x, x; \
	VPHADDD      x, x, x; \
	VMOVD        x, AX

// func adlerSumsAVX2(data *byte, n int) (sum, weighted uint32)
TEXT ·adlerSumsAVX2(SB), NOSPLIT, $0-24
	MOVQ     data+0(FP), SI
	MOVQ     n+8(FP), CX
	VPXOR    Y0, Y0, Y0            // the sum of bytes
	VPXOR    Y1, Y1, Y1            // the sum of Y0 before each round
	VPXOR    Y2, Y2, Y2            // the weighted sums within rounds
	VPXOR    Y7, Y7, Y7
	VMOVDQU  weights<>+0(SB), Y8
	VMOVDQU  weights<>+32(SB), Y9
	VPCMPEQW Y10, Y10, Y10
	VPSRLW   $15, Y10, Y10         // ones

round:
	VMOVDQU    (SI), Y3
	VMOVDQU    32(SI), Y4
	VPADDD     Y0, Y1, Y1
	VPSADBW    Y7, Y3, Y5
	VPSADBW    Y7, Y4, Y6
	VPADDD     Y5, Y6, Y5
	VPADDD     Y5, Y0, Y0
	VPMADDUBSW Y8, Y3, Y3
	VPMADDUBSW Y9, Y4, Y4
	VPMADDWD   Y10, Y3, Y3
	VPMADDWD   Y10, Y4, Y4
	VPADDD     Y3, Y4, Y3
	VPADDD     Y3, Y2, Y2
	ADDQ       $64, SI
	SUBQ       $64, CX
	JNZ        round

	VPSLLD $6, Y1, Y1
	VPADDD Y1, Y2, Y2
	TOTAL(Y0, X0)
	MOVL   AX, sum+16(FP)
	TOTAL(Y2, X2)
	MOVL   AX, weighted+20(FP)
	VZEROUPPER
	RET
