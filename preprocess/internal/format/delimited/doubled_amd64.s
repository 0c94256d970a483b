//go:build !purego

#include "textflag.h"

// GATHER writes those of 8 bytes that the low byte of R10 keeps, and moves R10 on.
#define GATHER(at) \
	MOVBLZX R10, AX;          \
	SHRL    $8, R10;          \
	VMOVQ   at(SI), X2;       \
	VMOVQ   (R9)(AX*8), X3;   \
	VPSHUFB X3, X2, X2;       \
	VMOVQ   X2, (DI);         \
	POPCNTL AX, AX;           \
	ADDQ    AX, DI

// func collapseAVX2(dst, src []byte, lead byte, table *[256]uint64) (read, written int)
TEXT ·collapseAVX2(SB), NOSPLIT, $0-80
	MOVQ         dst_base+0(FP), DI
	MOVQ         src_base+24(FP), SI
	MOVQ         src_len+32(FP), R8
	LEAQ         -32(SI)(R8*1), R8    // the last start of a whole block
	MOVBLZX      lead+48(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	MOVQ         table+56(FP), R9
	MOVQ         $0xaaaaaaaaaaaaaaaa, R11

block:
	CMPQ      SI, R8
	JHI       done
	VPCMPEQB  (SI), Y0, Y1
	VPMOVMSKB Y1, BX

	// A subtraction finds the leads that start a pair: every other one of each run.
	LEAQ (BX)(BX*1), R10
	ORQ  R11, R10
	SUBQ BX, R10
	XORQ R11, R10
	ANDQ BX, R10

	// Each must be followed by another lead, unless it ends the block.
	LEAL  (R10)(R10*1), CX
	NOTL  BX
	TESTL BX, CX
	JNZ   done
	MOVL  R10, DX
	SHRL  $31, DX
	NOTL  R10
	GATHER(0)
	GATHER(8)
	GATHER(16)
	GATHER(24)
	ADDQ  $32, SI
	TESTL DX, DX
	JZ    block
	DECQ  SI
	JMP   block

done:
	VZEROUPPER
	SUBQ src_base+24(FP), SI
	SUBQ dst_base+0(FP), DI
	MOVQ SI, read+64(FP)
	MOVQ DI, written+72(FP)
	RET
