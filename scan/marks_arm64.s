//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// MARK sets out to the Mark of the lowest bit of R5, and clears that bit.
// With no bit left it gives rubbish, which the next block overwrites.
#define MARK(out) \
	RBIT R5, R9;           \
	CLZ  R9, R9;           \
	ADDW R9<<2, R3, out;   \
	LSR  R9, R6, R10;      \
	BFIW $1, R10, $1, out; \
	LSR  R9, R7, R10;      \
	BFIW $0, R10, $1, out; \
	SUB  $1, R5, R9;       \
	AND  R9, R5

#define MARK2 \
	MARK(R11); \
	MARK(R12); \
	STPW.P (R11, R12), 8(R8)

// Marks go out eight at a time, so that the branches do not depend on the exact count.
//
// Requires: ASIMD.
TEXT ·flattenNEON(SB), NOSPLIT, $0-64
	MOVD  dst_base+0(FP), R0
	MOVD  blocks_base+24(FP), R1
	MOVD  blocks_len+32(FP), R2
	MOVWU base+48(FP), R3
	LSL   $2, R3 // as in a Mark
	MOVD  ZR, R4 // the Marks stored

block:
	MOVD    Block_Seps(R1), R5
	CBZ     R5, next
	MOVD    Block_Ends(R1), R6
	MOVD    Block_Dirty(R1), R7
	ADD     R4<<2, R0, R8
	FMOVD   R5, F0
	VCNT    V0.B8, V0.B8
	VUADDLV V0.B8, V0
	FMOVD   F0, R9
	ADD     R9, R4

eight:
	MARK2
	MARK2
	MARK2
	MARK2
	CBNZ R5, eight

next:
	ADD  $Block__size, R1
	ADD  $(64<<2), R3
	SUB  $1, R2
	CBNZ R2, block

	MOVD R4, ret+56(FP)
	RET
