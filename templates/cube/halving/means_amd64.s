//go:build !purego

#include "textflag.h"

// Each round makes four cells of sixteen, in float64 as the portable code does.
// Y15 is the missing value, Y14 is one, Y13 is zero, and Y12 gathers the means that equal the missing value.
#define BEGIN \
	MOVQ         $0x3ff0000000000000, AX \
	VMOVQ        AX, X14                 \
	VBROADCASTSD X14, Y14                \
	VXORPD       Y13, Y13, Y13           \
	VXORPD       Y12, Y12, Y12

// PRESENT zeroes the values that are NaN or missing, and sets counts to one for the others.
#define PRESENT(values, counts) \
	VCMPPD $7, values, values, Y8 \
	VCMPPD $4, Y15, values, Y9    \
	VANDPD Y8, Y9, Y8             \
	VANDPD Y8, values, values     \
	VANDPD Y8, Y14, counts

// MEANS takes the top row in Y0 and Y1, and the bottom one in Y2 and Y3. It leaves means in Y0 and their counts in Y4.
#define MEANS \
	PRESENT(Y0, Y4)    \
	PRESENT(Y1, Y5)    \
	PRESENT(Y2, Y6)    \
	PRESENT(Y3, Y7)    \
	VADDPD  Y2, Y0, Y0 \
	VADDPD  Y3, Y1, Y1 \
	VADDPD  Y6, Y4, Y4 \
	VADDPD  Y7, Y5, Y5 \
	VHADDPD Y1, Y0, Y0 \
	VHADDPD Y5, Y4, Y4 \
	VDIVPD  Y4, Y0, Y0

// SETTLE takes the means once they are rounded. It notes a clash, fills the empty cells, and puts all in order.
#define SETTLE \
	VCMPPD    $0, Y15, Y0, Y8 \
	VORPD     Y8, Y12, Y12    \
	VCMPPD    $0, Y13, Y4, Y4 \
	VBLENDVPD Y4, Y15, Y0, Y0 \
	VPERMPD   $0xd8, Y0, Y0

// INTEGERS is the loop of a 16-bit type, given its instructions to widen and to narrow.
#define INTEGERS(widen, narrow) \
round:                       \
	widen      (SI), X0      \
	widen      8(SI), X1     \
	widen      (DX), X2      \
	widen      8(DX), X3     \
	VCVTDQ2PD  X0, Y0        \
	VCVTDQ2PD  X1, Y1        \
	VCVTDQ2PD  X2, Y2        \
	VCVTDQ2PD  X3, Y3        \
	MEANS                    \
	VROUNDPD   $8, Y0, Y0    \
	SETTLE                   \
	VCVTPD2DQY Y0, X0        \
	narrow     X0, X0, X0    \
	VMOVQ      X0, (DI)      \
	ADDQ       $16, SI       \
	ADDQ       $16, DX       \
	ADDQ       $8, DI        \
	SUBQ       $4, CX        \
	JNZ        round

TEXT ·meansFloat32(SB), NOSPLIT, $0-41
	MOVQ         dst+0(FP), DI
	MOVQ         top+8(FP), SI
	MOVQ         bottom+16(FP), DX
	MOVQ         n+24(FP), CX
	VBROADCASTSD missing+32(FP), Y15
	BEGIN

round:
	VCVTPS2PD  (SI), Y0
	VCVTPS2PD  16(SI), Y1
	VCVTPS2PD  (DX), Y2
	VCVTPS2PD  16(DX), Y3
	MEANS
	VCVTPD2PSY Y0, X0
	VCVTPS2PD  X0, Y0
	SETTLE
	VCVTPD2PSY Y0, X0
	VMOVUPS    X0, (DI)
	ADDQ       $32, SI
	ADDQ       $32, DX
	ADDQ       $16, DI
	SUBQ       $4, CX
	JNZ        round
	VPTEST     Y12, Y12
	SETNE      clashes+40(FP)
	VZEROUPPER
	RET

TEXT ·meansInt16(SB), NOSPLIT, $0-41
	MOVQ         dst+0(FP), DI
	MOVQ         top+8(FP), SI
	MOVQ         bottom+16(FP), DX
	MOVQ         n+24(FP), CX
	VBROADCASTSD missing+32(FP), Y15
	BEGIN
	INTEGERS(VPMOVSXWD, VPACKSSDW)
	VPTEST       Y12, Y12
	SETNE        clashes+40(FP)
	VZEROUPPER
	RET

TEXT ·meansUint16(SB), NOSPLIT, $0-41
	MOVQ         dst+0(FP), DI
	MOVQ         top+8(FP), SI
	MOVQ         bottom+16(FP), DX
	MOVQ         n+24(FP), CX
	VBROADCASTSD missing+32(FP), Y15
	BEGIN
	INTEGERS(VPMOVZXWD, VPACKUSDW)
	VPTEST       Y12, Y12
	SETNE        clashes+40(FP)
	VZEROUPPER
	RET
