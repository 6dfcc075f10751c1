#include "textflag.h"

// SPREAD puts the low half of AX into every lane of a register.
#define SPREAD(x, y) VMOVD AX, x; VPBROADCASTD x, y

// func narrowAVX2(dst []float32, values []float64) (done int)
TEXT ·narrowAVX2(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ values_base+24(FP), SI
	MOVQ values_len+32(FP), DX
	ANDQ $-8, DX
	MOVL $0x7fc00000, AX
	SPREAD(X5, Y5) // NaN
	MOVL $0x7f800000, AX
	SPREAD(X6, Y6) // infinity
	MOVL $0x7fffffff, AX
	SPREAD(X7, Y7) // all but the sign
	XORQ BX, BX

loop:
	CMPQ        BX, DX
	JGE         end
	VCVTPD2PSY  (SI)(BX*8), X0
	VCVTPD2PSY  32(SI)(BX*8), X1
	VINSERTF128 $1, X1, Y0, Y0
	VPAND       Y7, Y0, Y1
	VPCMPEQD    Y6, Y1, Y2
	VPTEST      Y2, Y2
	JNZ         end
	VPCMPGTD    Y6, Y1, Y2
	VBLENDVPS   Y2, Y5, Y0, Y0
	VMOVDQU     Y0, (DI)(BX*4)
	ADDQ        $8, BX
	JMP         loop

end:
	VZEROUPPER
	MOVQ BX, done+48(FP)
	RET

// func roundAVX2(floats []uint32, dropped int) (done int)
TEXT ·roundAVX2(SB), NOSPLIT, $0-40
	MOVQ     floats_base+0(FP), DI
	MOVQ     floats_len+8(FP), DX
	ANDQ     $-8, DX
	MOVQ     dropped+24(FP), AX
	VMOVQ    AX, X8
	VPCMPEQD Y4, Y4, Y4
	VPSRLD   $31, Y4, Y5 // 1
	VPSLLD   X8, Y4, Y7  // the bits that are kept
	VPXOR    Y4, Y7, Y4
	VPSRLD   $1, Y4, Y4  // just below half of the lowest of those
	MOVL     $0x7f800000, AX
	SPREAD(X6, Y6)       // the exponent
	XORQ     BX, BX

loop:
	CMPQ      BX, DX
	JGE       end
	VMOVDQU   (DI)(BX*4), Y0
	VPSRLD    X8, Y0, Y1
	VPAND     Y5, Y1, Y1
	VPADDD    Y4, Y1, Y1
	VPADDD    Y0, Y1, Y1
	VPAND     Y6, Y1, Y2
	VPCMPEQD  Y6, Y2, Y2
	VBLENDVPS Y2, Y0, Y1, Y1 // the largest numbers stay finite
	VPAND     Y7, Y1, Y1
	VPAND     Y6, Y0, Y2
	VPCMPEQD  Y6, Y2, Y2
	VBLENDVPS Y2, Y0, Y1, Y1 // NaN and infinity stay
	VMOVDQU   Y1, (DI)(BX*4)
	ADDQ      $8, BX
	JMP       loop

end:
	VZEROUPPER
	MOVQ BX, done+32(FP)
	RET
