//go:build !purego

#include "textflag.h"

#define LANES(name, value) \
	DATA name<>+0(SB)/8, $value; \
	DATA name<>+8(SB)/8, $value; \
	DATA name<>+16(SB)/8, $value; \
	DATA name<>+24(SB)/8, $value; \
	GLOBL name<>(SB), RODATA|NOPTR, $32

LANES(zeros, 0x3030303030303030)
LANES(nines, 0x0909090909090909)
LANES(ones, 0x0101010101010101)
LANES(minus, 0x2d)
LANES(lowByte, 0xff)
LANES(lowHalf, 0xffffffff)
LANES(one, 1)
LANES(eight, 8)
LANES(wordBits, 64)
LANES(tens, 0x010a010a010a010a)
LANES(hundreds, 0x0001006400010064)
LANES(myriad, 10000)
LANES(twoTo52, 0x4330000000000000)

DATA powers<>+0(SB)/4, $1
DATA powers<>+4(SB)/4, $10
DATA powers<>+8(SB)/4, $100
DATA powers<>+12(SB)/4, $1000
DATA powers<>+16(SB)/4, $10000
DATA powers<>+20(SB)/4, $100000
DATA powers<>+24(SB)/4, $1000000
DATA powers<>+28(SB)/4, $10000000
GLOBL powers<>(SB), RODATA|NOPTR, $32

// Each 64-bit lane works on one cell.
#define ZERO     Y15
#define ALL      Y14
#define MARK     Y13
#define DECIMALS Y12
#define NEGATIVE Y11
#define LENGTH   Y10
#define WHOLE    Y9
#define PLACES   Y8
#define NO_MARK  Y7
#define WRONG    Y6

#define REFUSE(mask) VPOR mask, WRONG, WRONG

#define TO_FLOAT(lanes) \
	VPOR   twoTo52<>(SB), lanes, lanes; \
	VSUBPD twoTo52<>(SB), lanes, lanes

// func floatsAVX2(values *float64, text *byte, cells *Cell, n int, mark byte, decimals int) int
TEXT ·floatsAVX2(SB), NOSPLIT, $0-56
	MOVQ         values+0(FP), DI
	MOVQ         text+8(FP), SI
	MOVQ         cells+16(FP), BX
	MOVQ         n+24(FP), CX
	MOVBLZX      mark+32(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, MARK
	MOVQ         decimals+40(FP), AX
	VMOVQ        AX, X0
	VPBROADCASTQ X0, DECIMALS
	VPXOR        ZERO, ZERO, ZERO
	VPCMPEQB     ALL, ALL, ALL
	XORQ         AX, AX

next:
	// Y2 and Y3 get each cell's first and second eight bytes.
	MOVL        (BX)(AX*8), R8
	MOVL        8(BX)(AX*8), R9
	MOVL        16(BX)(AX*8), R10
	MOVL        24(BX)(AX*8), R11
	VMOVDQU     (SI)(R8*1), X0
	VMOVDQU     (SI)(R9*1), X1
	VINSERTI128 $1, (SI)(R10*1), Y0, Y0
	VINSERTI128 $1, (SI)(R11*1), Y1, Y1
	VPUNPCKLQDQ Y1, Y0, Y2
	VPUNPCKHQDQ Y1, Y0, Y3
	VMOVDQU     (BX)(AX*8), Y0
	VPSRLQ      $32, Y0, LENGTH
	VPAND       lowHalf<>(SB), Y0, Y0
	VPSUBQ      Y0, LENGTH, LENGTH

	// Y2 gets the digits after the sign, and Y3 those one further on.
	VPAND     lowByte<>(SB), Y2, Y0
	VPCMPEQQ  minus<>(SB), Y0, NEGATIVE
	VPADDQ    NEGATIVE, LENGTH, LENGTH
	VPSRLQ    $8, Y2, Y0
	VPSLLQ    $56, Y3, Y1
	VPOR      Y1, Y0, Y0
	VPSRLQ    $16, Y2, Y4
	VPSLLQ    $48, Y3, Y1
	VPOR      Y1, Y4, Y4
	VPBLENDVB NEGATIVE, Y0, Y2, Y2
	VPBLENDVB NEGATIVE, Y4, Y0, Y3
	VPXOR     zeros<>(SB), Y2, Y2
	VPXOR     zeros<>(SB), Y3, Y3

	// Y0 masks what follows the cell, and Y1 what precedes its mark.
	VPSLLQ   $3, LENGTH, Y0
	VPSLLVQ  Y0, ALL, Y0
	VPCMPEQB MARK, Y2, Y4
	VPANDN   Y4, Y0, Y4
	VPCMPEQQ ZERO, Y4, NO_MARK
	VPADDQ   ALL, Y4, Y1
	VPANDN   Y1, Y4, Y1
	VPANDN   Y1, Y0, Y0
	VPAND    ones<>(SB), Y0, Y0
	VPSADBW  ZERO, Y0, WHOLE
	VPANDN   ALL, NO_MARK, Y0
	VPADDQ   Y0, LENGTH, LENGTH
	VPSUBQ   WHOLE, LENGTH, PLACES

	// Y3 gets the digits without the mark, behind leading zeros.
	VPBLENDVB Y1, Y2, Y3, Y3
	VPSLLQ    $3, LENGTH, Y0
	VMOVDQU   wordBits<>(SB), Y1
	VPSUBQ    Y0, Y1, Y0
	VPSLLVQ   Y0, Y3, Y3

	VPSUBUSB nines<>(SB), Y3, WRONG // not a digit
	VPCMPGTQ eight<>(SB), LENGTH, Y0
	REFUSE(Y0)
	VPCMPEQQ ZERO, WHOLE, Y0
	REFUSE(Y0)
	VPCMPGTQ PLACES, DECIMALS, Y0
	REFUSE(Y0)
	VPAND    lowByte<>(SB), Y2, Y0 // a leading zero
	VPCMPEQQ ZERO, Y0, Y0
	VPCMPGTQ one<>(SB), WHOLE, Y1
	VPAND    Y1, Y0, Y0
	REFUSE(Y0)
	VPSRLQ   $56, Y3, Y0 // a trailing zero too many, or a mark at the end
	VPCMPEQQ ZERO, Y0, Y0
	VPCMPEQQ DECIMALS, PLACES, Y1
	VPANDN   Y0, Y1, Y0
	VPCMPEQQ ZERO, PLACES, Y1
	VPOR     Y1, Y0, Y0
	VPANDN   Y0, NO_MARK, Y0
	REFUSE(Y0)
	VPTEST   WRONG, WRONG
	JNZ      done

	VPMADDUBSW tens<>(SB), Y3, Y3
	VPMADDWD   hundreds<>(SB), Y3, Y3
	VPMULUDQ   myriad<>(SB), Y3, Y0
	VPSRLQ     $32, Y3, Y3
	VPADDQ     Y0, Y3, Y3
	VPERMD     powers<>(SB), PLACES, Y0
	VPAND      lowHalf<>(SB), Y0, Y0
	TO_FLOAT(Y3)
	TO_FLOAT(Y0)
	VDIVPD     Y0, Y3, Y3
	VPSLLQ     $63, NEGATIVE, Y0
	VPOR       Y0, Y3, Y3
	VMOVDQU    Y3, (DI)(AX*8)
	ADDQ       $4, AX
	CMPQ       AX, CX
	JLT        next

done:
	MOVQ AX, ret+48(FP)
	VZEROUPPER
	RET
