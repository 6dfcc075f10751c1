//go:build !purego

#include "go_asm.h"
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

// CODE adds the code of the byte i places before SI+CX to the R9 bits in R8.
#define CODE(i) \
	MOVBLZX -i(SI)(CX*1), AX; \
	MOVWLZX Codes_Values(DX)(AX*2), BX; \
	SHLXQ   R9, BX, BX; \
	ADDB    Codes_Lengths(DX)(AX*1), R9; \
	ORQ     BX, R8

// func packCodesBMI2(dst, src *byte, n int, codes *Codes) uint
TEXT ·packCodesBMI2(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ codes+24(FP), DX
	XORL R10, R10        // the unfinished byte
	XORL R11, R11        // its number of bits

	// A round packs its codes on their own first, so that it need not wait for the last.
round:
	MOVBLZX -1(SI)(CX*1), AX
	MOVWLZX Codes_Values(DX)(AX*2), R8
	MOVBLZX Codes_Lengths(DX)(AX*1), R9
	CODE(2); CODE(3); CODE(4); CODE(5)
	SHLXQ   R11, R8, R8
	ORQ     R8, R10
	MOVQ    R10, (DI)
	ADDL    R11, R9
	MOVL    R9, R11
	ANDL    $7, R11
	ANDL    $56, R9
	SHRXQ   R9, R10, R10
	SHRL    $3, R9
	ADDQ    R9, DI
	SUBQ    $const_codesPerRound, CX
	JNZ     round

	SUBQ dst+0(FP), DI
	LEAQ (R11)(DI*8), DI
	MOVQ DI, ret+32(FP)
	RET
