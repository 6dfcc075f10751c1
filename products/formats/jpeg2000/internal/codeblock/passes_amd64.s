//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// These are the twins of propagate, refine and clean in passes.go.

#define DECODER  DI
#define INTERVAL R8
#define CODE     R9
#define SPARE    R10
#define TODO     R11
#define COLUMNS  R12
#define INDEX    R13
#define NEAR     R14
#define COLUMN   R15

DATA probabilityMask<>+0(SB)/8, $0xffff000000000000
GLOBL probabilityMask<>(SB), RODATA|NOPTR, $8

#define LOAD_CODER \
	MOVQ Decoder_interval(DECODER), INTERVAL \
	MOVQ Decoder_code(DECODER), CODE         \
	MOVQ Decoder_spare(DECODER), SPARE

#define STORE_CODER \
	MOVQ INTERVAL, Decoder_interval(DECODER) \
	MOVQ CODE, Decoder_code(DECODER)         \
	MOVQ SPARE, Decoder_spare(DECODER)

// DECIDE leaves in AX the decision of the context BX, and overwrites CX, DX and SI. Its only branch is to a REFILL.
// After the ADCL, AX is not zero for the less probable symbol.
#define DECIDE(refill, resume) \
	MOVQ    Decoder_states(DECODER)(BX*8), DX          \
	MOVQ    probabilityMask<>(SB), SI                  \
	ANDQ    DX, SI                                     \
	SUBQ    SI, INTERVAL                               \
	CMPQ    INTERVAL, SI                               \
	SBBL    AX, AX                                     \
	MOVQ    CODE, CX                                   \
	SUBQ    SI, CX                                     \
	CMOVQCC CX, CODE                                   \
	CMOVQCS SI, INTERVAL                               \
	ADCL    $0, AX                                     \
	MOVBLZX DX, SI                                     \
	MOVQ    Decoder_successors(DECODER)(SI*8), CX      \
	CMOVQNE Decoder_successors+2048(DECODER)(SI*8), CX \
	LZCNTQ  INTERVAL, SI                               \
	CMOVQEQ DX, CX                                     \
	MOVQ    CX, Decoder_states(DECODER)(BX*8)          \
	SHLXQ   SI, INTERVAL, INTERVAL                     \
	SHLXQ   SI, CODE, CODE                             \
	XORL    DX, AX                                     \
	SUBQ    SI, SPARE                                  \
	JMI     refill                                     \
resume:                                                \
	ANDL    $1, AX

#define REFILL(refill, resume) \
refill:                                        \
	MOVQ  Decoder_nextWord(DECODER), CX        \
	MOVQ  Decoder_words(DECODER), SI           \
	MOVQ  (SI)(CX*8), SI                       \
	CMPQ  CX, Decoder_lastWord(DECODER)        \
	ADCQ  $0, CX                               \
	MOVQ  CX, Decoder_nextWord(DECODER)        \
	MOVL  $(const_probabilityShift-const_wordBits), CX \
	SUBQ  SPARE, CX                            \
	SHLXQ CX, SI, SI                           \
	ADDQ  SI, CODE                             \
	ADDQ  $const_wordBits, SPARE               \
	JMP   resume

// AROUND adds up one field of the three columns at COLUMN, from the row of INDEX down. It leaves the row in CX.
#define AROUND(field, sum) \
	MOVL  field+column__size(COLUMN), sum \
	MOVL  field(COLUMN), DX               \
	LEAL  (DX)(sum*2), sum                \
	MOVL  field-column__size(COLUMN), DX  \
	LEAL  (DX)(sum*2), sum                \
	MOVL  INDEX, CX                       \
	ANDL  $3, CX                          \
	LEAL  (CX)(CX*2), DX                  \
	SHRXL DX, sum, sum

// NEXT finds the first coefficient of TODO, with its column and its neighbourhoods.
#define NEXT \
	TZCNTQ TODO, INDEX             \
	MOVL   INDEX, CX               \
	SHRL   $2, CX                  \
	LEAQ   (COLUMNS)(CX*8), COLUMN \
	AROUND(column_significant, NEAR)

#define SIGNIFICANCE_CONTEXT \
	MOVQ    Decoder_contexts(DECODER), SI \
	MOVL    NEAR, BX                      \
	ANDL    $511, BX                      \
	MOVBLZX (SI)(BX*1), BX

// MAKE_SIGNIFICANT marks the significance before it decodes the sign, so that the next context waits for neither.
// It leaves the value in AX.
#define MAKE_SIGNIFICANT(refill, resume) \
	AROUND(column_negative, BX)                       \
	ANDL    $const_sides, NEAR                        \
	ANDL    $const_sides, BX                          \
	SHRL    $1, BX                                    \
	ORL     NEAR, BX                                  \
	MOVBLZX Decoder_signContexts(DECODER)(BX*1), NEAR \
	MOVL    Decoder_ownBit(DECODER)(CX*4), DX         \
	ORL     DX, column_significant(COLUMN)            \
	MOVQ    Decoder_echoOffset(DECODER)(CX*8), SI     \
	MOVL    Decoder_echoBit(DECODER)(CX*4), DX        \
	ORL     DX, column_significant(COLUMN)(SI*8)      \
	MOVL    NEAR, BX                                  \
	SHRL    $1, BX                                    \
	DECIDE(refill, resume)                            \
	ANDL    $1, NEAR                                  \
	XORL    NEAR, AX                                  \
	NEGL    AX                                        \
	MOVL    INDEX, CX                                 \
	ANDL    $3, CX                                    \
	MOVL    Decoder_ownBit(DECODER)(CX*4), DX         \
	ANDL    AX, DX                                    \
	ORL     DX, column_negative(COLUMN)               \
	MOVQ    Decoder_echoOffset(DECODER)(CX*8), SI     \
	MOVL    Decoder_echoBit(DECODER)(CX*4), DX        \
	ANDL    AX, DX                                    \
	ORL     DX, column_negative(COLUMN)(SI*8)         \
	SHLL    $31, AX                                   \
	MOVL    Decoder_half(DECODER), DX                 \
	LEAL    (DX)(DX*2), DX                            \
	ORL     DX, AX                                    \
	XORL    DX, DX                                    \
	BTSQ    INDEX, DX

// func propagateFast(d *Decoder, own *group, columns *column, values *uint32, open uint64)
TEXT ·propagateFast(SB), NOSPLIT, $0-40
	MOVQ d+0(FP), DECODER
	MOVQ own+8(FP), SI
	MOVQ columns+16(FP), COLUMNS
	MOVQ group_visited(SI), TODO
	LOAD_CODER

loop:
	NEXT
	BLSRQ TODO, TODO
	SIGNIFICANCE_CONTEXT
	DECIDE(refillBit, resumeBit)
	JEQ   more
	MAKE_SIGNIFICANT(refillSign, resumeSign)
	MOVQ  values+24(FP), SI
	MOVL  AX, (SI)(INDEX*4)
	MOVQ  own+8(FP), SI
	ORQ   DX, group_significant(SI)
	MOVQ  Decoder_later(DECODER)(INDEX*8), DX
	ANDQ  open+32(FP), DX
	ORQ   DX, TODO
	ORQ   DX, group_visited(SI)

more:
	TESTQ TODO, TODO
	JNE   loop
	STORE_CODER
	RET

	REFILL(refillBit, resumeBit)
	REFILL(refillSign, resumeSign)

// func refineFast(d *Decoder, values *uint32, todo, second, third uint64)
TEXT ·refineFast(SB), NOSPLIT, $0-40
	MOVQ d+0(FP), DECODER
	MOVQ values+8(FP), R12
	MOVQ todo+16(FP), TODO
	MOVQ second+24(FP), R14
	MOVQ third+32(FP), R15
	LOAD_CODER

loop:
	TZCNTQ TODO, INDEX
	MOVL   $const_firstRefineContext, BX
	BTQ    INDEX, R14
	ADCL   $0, BX
	BTQ    INDEX, R15
	ADCL   $0, BX
	DECIDE(refillBit, resumeBit)
	LEAL   -1(AX)(AX*1), AX
	IMULL  Decoder_half(DECODER), AX
	ADDL   AX, (R12)(INDEX*4)
	BLSRQ  TODO, TODO
	JNE    loop
	STORE_CODER
	RET

	REFILL(refillBit, resumeBit)

// func cleanFast(d *Decoder, own *group, columns *column, values *uint32, todo uint64)
TEXT ·cleanFast(SB), NOSPLIT, $0-40
	MOVQ d+0(FP), DECODER
	MOVQ columns+16(FP), COLUMNS
	MOVQ todo+32(FP), TODO
	LOAD_CODER

loop:
	// A run is a whole column of TODO with nothing significant around it.
	NEXT
	SHRXQ INDEX, TODO, DX
	NOTL  DX
	ANDL  $15, DX
	ORL   NEAR, CX
	ORL   CX, DX
	JEQ   run
	BLSRQ TODO, TODO
	SIGNIFICANCE_CONTEXT
	DECIDE(refillBit, resumeBit)
	JEQ   more

significant:
	MAKE_SIGNIFICANT(refillSign, resumeSign)
	MOVQ values+24(FP), SI
	MOVL AX, (SI)(INDEX*4)
	MOVQ own+8(FP), SI
	ORQ  DX, group_significant(SI)

more:
	TESTQ TODO, TODO
	JNE   loop
	STORE_CODER
	RET

run:
	MOVL  $const_runContext, BX
	DECIDE(refillRun, resumeRun)
	JNE   broken
	MOVL  $15, DX
	SHLXQ INDEX, DX, DX
	XORQ  DX, TODO
	JMP   more

broken:
	MOVL  $const_uniformContext, BX
	DECIDE(refillHigh, resumeHigh)
	LEAL  (INDEX)(AX*2), INDEX
	DECIDE(refillLow, resumeLow)
	ADDL  AX, INDEX
	MOVQ  $-2, DX
	SHLXQ INDEX, DX, DX
	ANDQ  DX, TODO
	JMP   significant

	REFILL(refillBit, resumeBit)
	REFILL(refillSign, resumeSign)
	REFILL(refillRun, resumeRun)
	REFILL(refillHigh, resumeHigh)
	REFILL(refillLow, resumeLow)
