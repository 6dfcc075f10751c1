//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define ENTRY    AX  // describes the next token
#define IN       SI
#define OUT      DI
#define INPUT    R8  // unread bits, lowest first
#define COUNT    R9  // in its low six bits, how many of them come before IN
#define TABLES   R10
#define IN_LAST  R11
#define OUT_LAST R12
#define BASES    R13
#define PERIODS  R14
#define FROM     R15 // the start of a match

// REFILL makes all 64 bits of INPUT valid, and COUNT at least 56.
#define REFILL \
	SHLXQ COUNT, (IN), CX; \
	ORQ   CX, INPUT; \
	MOVL  COUNT, CX; \
	NOTL  CX; \
	ANDL  $56, CX; \
	SHRL  $3, CX; \
	ADDQ  CX, IN; \
	ORL   $56, COUNT

#define LOOK_UP \
	MOVL INPUT, CX; \
	ANDL $((1<<const_LitLenBits)-1), CX; \
	MOVL (TABLES)(CX*4), ENTRY

#define CHECK_BOUNDS \
	CMPQ IN, IN_LAST; \
	JHI  done; \
	CMPQ OUT, OUT_LAST; \
	JHI  done

// LITERAL writes ENTRY's literal, looks up the next token and tests its flag.
#define LITERAL \
	BEXTRL ENTRY, INPUT, CX; \
	SHRXQ  ENTRY, INPUT, INPUT; \
	SUBL   ENTRY, COUNT; \
	SHRL   $16, ENTRY; \
	MOVB   ENTRY, (OUT); \
	MOVL   (TABLES)(CX*4), ENTRY; \
	INCQ   OUT; \
	TESTL  ENTRY, ENTRY

// BYTE_LITERAL bets that the next token is a literal of 8 bits, so that no lookup has to
// wait for the one before it.
#define BYTE_LITERAL \
	MOVBLZX INPUT, CX; \
	MOVL    (TABLES)(CX*4), ENTRY; \
	CMPW    ENTRY, BX; \
	JNE     lost; \
	SHRL    $16, ENTRY; \
	MOVB    ENTRY, (OUT); \
	INCQ    OUT; \
	SHRQ    $8, INPUT; \
	SUBL    $8, COUNT

// func decodeTokensAVX2(t *Tables, dst []byte, out int, src []byte, pos uint) (newOut int, newPos uint)
TEXT ·decodeTokensAVX2(SB), NOSPLIT, $0-88
	MOVQ t+0(FP), TABLES
	LEAQ ·distanceBases(SB), BASES
	LEAQ ·periods(SB), PERIODS
	MOVQ dst_base+8(FP), OUT
	MOVQ dst_len+16(FP), CX
	LEAQ -const_outputMargin(OUT)(CX*1), OUT_LAST
	ADDQ out+32(FP), OUT
	MOVQ src_base+40(FP), IN
	MOVQ src_len+48(FP), CX
	LEAQ -const_inputMargin(IN)(CX*1), IN_LAST

	MOVQ  pos+64(FP), BX
	MOVQ  BX, CX
	SHRQ  $3, CX
	ADDQ  CX, IN
	ANDL  $7, BX
	SHRXQ BX, (IN), INPUT
	ADDQ  $7, IN
	MOVL  $56, COUNT
	SUBL  BX, COUNT
	LOOK_UP

	PCALIGN $32

next:
	REFILL
	CHECK_BOUNDS
	TESTL ENTRY, ENTRY
	JPL   match

	// A match and the lookup after it need 50 bits, which one literal leaves.
	LITERAL
	JPL  match
	LITERAL
	JPL  refillMatch
	LITERAL
	JPL  refillMatch
	LITERAL
	JPL  refillMatch
	CMPB Tables_MostlyBytes(TABLES), $0
	JEQ  next
	MOVL $(const_LitLenBits<<8|8), BX

bytes:
	REFILL
	CHECK_BOUNDS
	BYTE_LITERAL
	BYTE_LITERAL
	BYTE_LITERAL
	BYTE_LITERAL
	BYTE_LITERAL
	BYTE_LITERAL
	BYTE_LITERAL
	JMP bytes

lost:
	LOOK_UP
	JMP next

refillMatch:
	REFILL

match:
	BTL $30, ENTRY
	JCS done

	// BX = the distance's entry, DX = the length less MinMatch.
	BEXTRL  ENTRY, INPUT, CX
	MOVL    Tables_Distance(TABLES)(CX*4), BX
	BZHIL   ENTRY, INPUT, DX
	SHRXQ   ENTRY, INPUT, INPUT
	RORXL   $24, ENTRY, CX
	SHRXL   CX, DX, DX
	SHRL    $24, CX
	ADDL    CX, DX

	// CX = the distance. COUNT stays at the token's start until that is known to be valid.
	BZHIL   BX, INPUT, FROM
	RORXL   $24, BX, CX
	SHRXL   CX, FROM, FROM
	SHRL    $24, CX
	MOVQ    (BASES)(CX*8), CX
	ADDQ    FROM, CX
	MOVQ    OUT, FROM
	SUBQ    CX, FROM
	CMPQ    FROM, dst_base+8(FP)
	JLT     done
	SUBL    ENTRY, COUNT
	BEXTRQ  BX, INPUT, ENTRY
	MOVL    (TABLES)(ENTRY*4), ENTRY
	SHRXQ   BX, INPUT, INPUT
	SUBL    BX, COUNT

	// The first 16 bytes take no branch on the distance.
	MOVL    $16, BX
	CMPL    CX, BX
	CMOVLLT CX, BX
	SHLL    $6, BX
	VMOVDQU (FROM), X0
	VPSHUFB (PERIODS)(BX*1), X0, X1
	VMOVDQU X1, (OUT)
	LEAQ    const_MinMatch(OUT)(DX*1), OUT
	CMPL    DX, $(16-const_MinMatch)
	JLS     next

	LEAQ (FROM)(CX*1), DX
	CMPL CX, $16
	JHI  far

	VINSERTI128 $1, X0, Y0, Y0
	VPSHUFB     (PERIODS)(BX*1), Y0, Y0
	MOVQ        period_stride(PERIODS)(BX*1), BX

repeat:
	VMOVDQU Y0, (DX)
	VMOVDQU Y0, (DX)(BX*1)
	LEAQ    (DX)(BX*2), DX
	CMPQ    DX, OUT
	JCS     repeat
	JMP     next

far:
	ADDQ $16, DX
	NEGQ CX

copy:
	VMOVDQU (DX)(CX*1), X0
	VMOVDQU X0, (DX)
	VMOVDQU 16(DX)(CX*1), X0
	VMOVDQU X0, 16(DX)
	VMOVDQU 32(DX)(CX*1), X0
	VMOVDQU X0, 32(DX)
	ADDQ    $48, DX
	CMPQ    DX, OUT
	JCS     copy
	JMP     next

done:
	SUBQ dst_base+8(FP), OUT
	MOVQ OUT, newOut+72(FP)
	SUBQ src_base+40(FP), IN
	SHLQ $3, IN
	ANDL $63, COUNT
	SUBQ COUNT, IN
	MOVQ IN, newPos+80(FP)
	VZEROUPPER
	RET
