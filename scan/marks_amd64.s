//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// MARK stores the Mark of the lowest bit of R8, and clears that bit.
// With no bit left it stores rubbish, which the next block overwrites.
#define MARK(at) \
	TZCNTQ R8, AX;         \
	LEAL   (AX)(BX*1), R12; \
	BTQ    AX, R9;         \
	ADCL   R12, R12;       \
	BTQ    AX, R10;        \
	ADCL   R12, R12;       \
	MOVL   R12, at(DX);    \
	BLSRQ  R8, R8

// PLAIN is MARK with the flags that R13 holds, beside the block's offset.
#define PLAIN(at) \
	TZCNTQ R8, AX;           \
	LEAL   (R13)(AX*4), R12; \
	MOVL   R12, at(DX);      \
	BLSRQ  R8, R8

// Marks go out eight or twelve at a time, so that the branches do not depend on the exact count.
//
// Requires: BMI1, POPCNT.
TEXT ·flattenAVX2(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ blocks_base+24(FP), SI
	MOVQ blocks_len+32(FP), CX
	MOVL base+48(FP), BX

block:
	MOVQ    Block_Seps(SI), R8
	POPCNTQ R8, R11
	JZ      next
	MOVQ    Block_Ends(SI), R9
	MOVQ    Block_Dirty(SI), R10
	MOVQ    DI, DX
	LEAQ    (DI)(R11*4), DI

	// Mostly nothing is dirty, and either every separator ends a record or one at most.
	TESTQ R10, R10
	JNZ   eight
	LEAL  2(BX*4), R13
	CMPQ  R8, R9
	JEQ   uniform
	BLSRQ R9, AX
	JNZ   eight
	SUBL  $2, R13

	// R10 = the Mark that ends a record, or else the rubbish after the last.
	LEAQ    -1(R9), AX
	ANDQ    R8, AX
	POPCNTQ AX, AX
	LEAQ    (DX)(AX*4), R10
	JMP     twelve

uniform:
	MOVQ DX, R10

twelve:
	PLAIN(0)
	PLAIN(4)
	PLAIN(8)
	PLAIN(12)
	PLAIN(16)
	PLAIN(20)
	PLAIN(24)
	PLAIN(28)
	PLAIN(32)
	PLAIN(36)
	PLAIN(40)
	PLAIN(44)
	LEAQ 48(DX), DX
	JNZ  twelve
	ORL  $2, (R10)
	JMP  next

eight:
	MARK(0)
	MARK(4)
	MARK(8)
	MARK(12)
	MARK(16)
	MARK(20)
	MARK(24)
	MARK(28)
	LEAQ 32(DX), DX
	JNZ  eight

next:
	ADDQ $Block__size, SI
	ADDL $64, BX
	DECQ CX
	JNZ  block

	SUBQ dst_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+56(FP)
	RET
