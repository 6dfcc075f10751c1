//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// BEGIN spreads the terms at DX over Y10 to Y12, and math.NaN() over Y13.
#define BEGIN \
	VBROADCASTSD Terms_Marker(DX), Y10;   \
	VBROADCASTSD Terms_Scale(DX), Y11;    \
	VBROADCASTSD Terms_Offset(DX), Y12;   \
	MOVQ         $0x7ff8000000000001, AX; \
	VMOVQ        AX, X13;                 \
	VPBROADCASTQ X13, Y13;                \
	XORQ         BX, BX

// FINISH stores what the four numbers in Y0 stand for, and goes on to the next four.
#define FINISH \
	VCMPPD    $0, Y10, Y0, Y1; \
	VMULPD    Y11, Y0, Y0;     \
	VADDPD    Y12, Y0, Y0;     \
	VBLENDVPD Y1, Y13, Y0, Y0; \
	VMOVUPD   Y0, (DI)(BX*8);  \
	ADDQ      $4, BX;          \
	CMPQ      BX, CX;          \
	JLT       loop;            \
	VZEROUPPER

// func fromFloat32(dst *float64, raw *byte, n int, terms *Terms)
TEXT ·fromFloat32(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ raw+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ terms+24(FP), DX
	BEGIN

loop:
	VCVTPS2PD (SI)(BX*4), Y0
	FINISH
	RET

// func fromInt16(dst *float64, raw *byte, n int, terms *Terms)
TEXT ·fromInt16(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ raw+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ terms+24(FP), DX
	BEGIN

loop:
	VPMOVSXWD (SI)(BX*2), X0
	VCVTDQ2PD X0, Y0
	FINISH
	RET

// func fromUint16(dst *float64, raw *byte, n int, terms *Terms)
TEXT ·fromUint16(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ raw+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ terms+24(FP), DX
	BEGIN

loop:
	VPMOVZXWD (SI)(BX*2), X0
	VCVTDQ2PD X0, Y0
	FINISH
	RET

// func fromUint8(dst *float64, raw *byte, n int, terms *Terms)
TEXT ·fromUint8(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ raw+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ terms+24(FP), DX
	BEGIN

loop:
	VPMOVZXBD (SI)(BX*1), X0
	VCVTDQ2PD X0, Y0
	FINISH
	RET
