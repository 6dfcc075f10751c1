//go:build !purego

#include "textflag.h"

// 0, 1, 2, 3; then what turns a byte's index into a shuffle of four bytes from there, reversed; then 7.
DATA unpackConstants<>+0(SB)/8, $0x0000000100000000
DATA unpackConstants<>+8(SB)/8, $0x0000000300000002
DATA unpackConstants<>+16(SB)/4, $0x01010101
DATA unpackConstants<>+20(SB)/4, $0x00010203
DATA unpackConstants<>+24(SB)/4, $7
GLOBL unpackConstants<>(SB), RODATA|NOPTR, $28

// Eight integers fill exactly width bytes, so every round picks the same bytes and
// shifts them alike. Each half of a register takes four, from 16 bytes of its own.
TEXT ·unpackAVX2(SB), NOSPLIT, $0-52
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ rounds+16(FP), CX
	MOVQ skip+24(FP), AX
	MOVQ width+32(FP), DX
	LEAQ (AX)(DX*4), BX    // the bit at which the upper half starts

	VMOVD          AX, X0
	VMOVD          BX, X1
	VMOVD          DX, X2
	VPBROADCASTD   X0, X0
	VPBROADCASTD   X1, X1
	VPBROADCASTD   X2, Y2
	VINSERTI128    $1, X1, Y0, Y0
	VPBROADCASTD   unpackConstants<>+24(SB), Y7
	VBROADCASTI128 unpackConstants<>+0(SB), Y1
	VPAND          Y7, Y0, Y0
	VPMULLW        Y2, Y1, Y1
	VPADDD         Y1, Y0, Y0                    // each integer's first bit within its half
	VPSRLD         $3, Y0, Y1
	VPAND          Y7, Y0, Y0                    // the bits before it in its first byte
	VPBROADCASTD   unpackConstants<>+16(SB), Y2
	VPBROADCASTD   unpackConstants<>+20(SB), Y3
	VPMULLD        Y2, Y1, Y1
	VPADDD         Y3, Y1, Y1                    // the shuffle
	SHRQ           $3, BX
	MOVQ           $32, AX
	SUBQ           DX, AX
	VMOVQ          AX, X2
	VMOVQ          shift+40(FP), X3
	MOVL           base+48(FP), AX
	VMOVD          AX, X4
	VPBROADCASTD   X4, Y4

round:
	VMOVDQU     (SI), X5
	VINSERTI128 $1, (SI)(BX*1), Y5, Y5
	VMOVDQU     (DI), Y6
	VPSHUFB     Y1, Y5, Y5
	VPSLLVD     Y0, Y5, Y5
	VPSRLD      X2, Y5, Y5
	VPSLLD      X3, Y6, Y6
	VPADDD      Y4, Y5, Y5
	VPADDD      Y6, Y5, Y5
	VMOVDQU     Y5, (DI)
	ADDQ        DX, SI
	ADDQ        $32, DI
	DECQ        CX
	JNZ         round
	VZEROUPPER
	RET

#define ADD_SHIFTED(n) \
	VPSLLDQ $n, X0, X1; \
	VPADDB  X1, X0, X0

TEXT ·sumAVX2(SB), NOSPLIT, $0-25
	MOVQ         dst+0(FP), DI
	MOVQ         src+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVBLZX      sum+24(FP), AX
	VMOVD        AX, X2
	VPBROADCASTB X2, X2
	MOVL         $15, AX
	VMOVD        AX, X3
	VPBROADCASTB X3, X3
	XORQ         AX, AX

round:
	VMOVDQU (SI)(AX*1), X0
	ADD_SHIFTED(1)
	ADD_SHIFTED(2)
	ADD_SHIFTED(4)
	ADD_SHIFTED(8)
	VPSHUFB X3, X0, X1
	VPADDB  X2, X0, X0
	VPADDB  X1, X2, X2
	VMOVDQU X0, (DI)(AX*1)
	ADDQ    $16, AX
	CMPQ    AX, CX
	JB      round
	RET
