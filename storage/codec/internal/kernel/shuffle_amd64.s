//go:build !purego

#include "textflag.h"

// A round moves 32 elements, 16 in each half of as many registers as an element has
// bytes. Interleaving the bytes of the first half of those registers with the second
// rotates the bits of every byte's index left by one. The index is (element, byte)
// before a shuffle and (byte, element) after it, so four such steps shuffle, and
// log2(size) steps undo that.

#define ZIP(a, b, low, high) \
	VPUNPCKLBW b, a, low; \
	VPUNPCKHBW b, a, high

// UPn steps from the registers Y0... to Y8..., and DOWNn steps back.
#define UP2   ZIP(Y0, Y1, Y8, Y9)
#define DOWN2 ZIP(Y8, Y9, Y0, Y1)
#define UP4   ZIP(Y0, Y2, Y8, Y9); ZIP(Y1, Y3, Y10, Y11)
#define DOWN4 ZIP(Y8, Y10, Y0, Y1); ZIP(Y9, Y11, Y2, Y3)
#define UP8   ZIP(Y0, Y4, Y8, Y9); ZIP(Y1, Y5, Y10, Y11); ZIP(Y2, Y6, Y12, Y13); ZIP(Y3, Y7, Y14, Y15)
#define DOWN8 ZIP(Y8, Y12, Y0, Y1); ZIP(Y9, Y13, Y2, Y3); ZIP(Y10, Y14, Y4, Y5); ZIP(Y11, Y15, Y6, Y7)

// GET and PUT move register i from and to the elements at SI.
#define GET(size, i, y) \
	VBROADCASTI128 (16*i)(SI), y; \
	VINSERTI128    $1, (16*(size+i))(SI), y, y

#define PUT(size, i, y) \
	VEXTRACTI128 $0, y, (16*i)(SI); \
	VEXTRACTI128 $1, y, (16*(size+i))(SI)

// LOAD and STORE move two registers from and to the planes at AX, and step AX past them.
#define LOAD(a, b) \
	VMOVDQU (AX), a; \
	VMOVDQU (AX)(DX*1), b; \
	LEAQ    (AX)(DX*2), AX

#define STORE(a, b) \
	VMOVDQU a, (AX); \
	VMOVDQU b, (AX)(DX*1); \
	LEAQ    (AX)(DX*2), AX

#define NEXT(size, round) \
	ADDQ $(32*size), SI; \
	ADDQ $32, DI; \
	MOVQ DI, AX; \
	SUBQ $32, CX; \
	JNZ  round; \
	VZEROUPPER; \
	RET

#define START \
	MOVQ planes+0(FP), DI; \
	MOVQ elements+8(FP), SI; \
	MOVQ size+16(FP), BX; \
	MOVQ count+24(FP), CX; \
	MOVQ stride+32(FP), DX; \
	MOVQ DI, AX; \
	CMPQ BX, $4; \
	JEQ  four; \
	JGT  eight

// func shuffleAVX2(planes, elements *byte, size, count, stride int)
TEXT ·shuffleAVX2(SB), NOSPLIT, $0-40
	START

two:
	GET(2, 0, Y0); GET(2, 1, Y1)
	UP2; DOWN2; UP2; DOWN2
	STORE(Y0, Y1)
	NEXT(2, two)

four:
	GET(4, 0, Y0); GET(4, 1, Y1); GET(4, 2, Y2); GET(4, 3, Y3)
	UP4; DOWN4; UP4; DOWN4
	STORE(Y0, Y1); STORE(Y2, Y3)
	NEXT(4, four)

eight:
	GET(8, 0, Y0); GET(8, 1, Y1); GET(8, 2, Y2); GET(8, 3, Y3)
	GET(8, 4, Y4); GET(8, 5, Y5); GET(8, 6, Y6); GET(8, 7, Y7)
	UP8; DOWN8; UP8; DOWN8
	STORE(Y0, Y1); STORE(Y2, Y3); STORE(Y4, Y5); STORE(Y6, Y7)
	NEXT(8, eight)

// func unshuffleAVX2(planes, elements *byte, size, count, stride int)
TEXT ·unshuffleAVX2(SB), NOSPLIT, $0-40
	START

two:
	LOAD(Y0, Y1)
	UP2
	PUT(2, 0, Y8); PUT(2, 1, Y9)
	NEXT(2, two)

four:
	LOAD(Y0, Y1); LOAD(Y2, Y3)
	UP4; DOWN4
	PUT(4, 0, Y0); PUT(4, 1, Y1); PUT(4, 2, Y2); PUT(4, 3, Y3)
	NEXT(4, four)

eight:
	LOAD(Y0, Y1); LOAD(Y2, Y3); LOAD(Y4, Y5); LOAD(Y6, Y7)
	UP8; DOWN8; UP8
	PUT(8, 0, Y8); PUT(8, 1, Y9); PUT(8, 2, Y10); PUT(8, 3, Y11)
	PUT(8, 4, Y12); PUT(8, 5, Y13); PUT(8, 6, Y14); PUT(8, 7, Y15)
	NEXT(8, eight)

// func permuteAVX2(buf *byte, n int, order *[16]byte)
TEXT ·permuteAVX2(SB), NOSPLIT, $0-24
	MOVQ           buf+0(FP), SI
	MOVQ           n+8(FP), CX
	MOVQ           order+16(FP), AX
	VBROADCASTI128 (AX), Y1

round:
	VMOVDQU (SI), Y0
	VPSHUFB Y1, Y0, Y0
	VMOVDQU Y0, (SI)
	ADDQ    $32, SI
	SUBQ    $32, CX
	JNZ     round
	VZEROUPPER
	RET
