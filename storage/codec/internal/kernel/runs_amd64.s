//go:build !purego

#include "textflag.h"

// STARTS sets a bit in mask for each of 32 positions at which four equal bytes start.
#define STARTS(offset, mask) \
	VMOVDQU   offset(SI)(R8*1), Y0; \
	VPCMPEQB  (offset+1)(SI)(R8*1), Y0, Y1; \
	VPCMPEQB  (offset+2)(SI)(R8*1), Y0, Y2; \
	VPCMPEQB  (offset+3)(SI)(R8*1), Y0, Y3; \
	VPAND     Y1, Y2, Y1; \
	VPAND     Y1, Y3, Y1; \
	VPMOVMSKB Y1, mask

// EDGE moves the position of BX's lowest bit to the list, or junk if it has none.
#define EDGE(i) \
	TZCNTQ BX, AX; \
	BLSRQ  BX, BX; \
	ADDL   R8, AX; \
	MOVW   AX, (2*i)(DX)

// func findRunsAVX2(edges *RunEdges, src *byte, n int) int
TEXT ·findRunsAVX2(SB), NOSPLIT, $0-32
	MOVQ edges+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	XORL R8, R8          // the position
	XORL R9, R9          // 1 if a run starts just before it

round:
	STARTS(0, AX)
	STARTS(32, BX)
	SHLQ $32, BX
	ORQ  BX, AX
	LEAQ (R9)(AX*2), BX
	MOVQ AX, R9
	SHRQ $63, R9
	XORQ AX, BX
	JZ   next

	// Writing eight at a time spares a branch that would often be mispredicted.
	MOVQ    DI, DX
	POPCNTQ BX, AX
	LEAQ    (DI)(AX*2), DI

eight:
	EDGE(0); EDGE(1); EDGE(2); EDGE(3); EDGE(4); EDGE(5); EDGE(6); EDGE(7)
	ADDQ $16, DX
	CMPQ DX, DI
	JCS  eight

next:
	ADDQ $64, R8
	CMPQ R8, CX
	JCS  round

	SUBQ edges+0(FP), DI
	SHRQ $1, DI
	MOVQ DI, ret+24(FP)
	VZEROUPPER
	RET
