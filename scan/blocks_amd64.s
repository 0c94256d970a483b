//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// MATCH sets a bit of mask for each byte of Y0:Y1 that equals those of want. It clobbers AX.
#define MATCH(want, mask) \
	VPCMPEQB  Y0, want, Y2; \
	VPCMPEQB  Y1, want, Y3; \
	VPMOVMSKB Y2, mask;     \
	VPMOVMSKB Y3, AX;       \
	SHLQ      $32, AX;      \
	ORQ       AX, mask

// SHIFTED sets out to mask<<1, with the bit carried over from the last block.
#define SHIFTED(mask, carry, out) \
	MOVQ carry(DI), out; \
	LEAQ (out)(mask*2), out

// CARRY keeps the top bit of mask for the next block. It clobbers mask.
#define CARRY(mask, carry) \
	SHRQ $63, mask; \
	MOVQ mask, carry(DI)

// signs has a backslash and an equals sign at the places of their low four bits. No other byte finds itself in it.
DATA signs<>+0(SB)/8, $0x0000000000000001
DATA signs<>+8(SB)/8, $0x00003d5c00000000
GLOBL signs<>(SB), RODATA|NOPTR, $16

// SIGNS adds to Y12 the bytes of data that are in signs.
#define SIGNS(data) \
	VPSHUFB  data, Y11, Y2; \
	VPCMPEQB data, Y2, Y2;  \
	VPOR     Y2, Y12, Y12

// The steps and their names are those of state.resolve, which explains them.
// ANDNQ a, b, c sets c = a &^ b.
//
// Requires: AVX2, PCLMULQDQ, BMI1.
TEXT ·scanBlocksAVX2(SB), NOSPLIT, $40-56
	MOVQ s+0(FP), DI
	MOVQ dst_base+8(FP), DX
	MOVQ dst_len+16(FP), AX
	MOVQ data_base+32(FP), SI
	SHLQ $6, AX
	ADDQ SI, AX
	MOVQ AX, end-8(SP)
	MOVQ $0, escapes-16(SP)

	VPBROADCASTB state_delimiter(DI), Y4
	VPBROADCASTB state_quote(DI), Y5
	VPBROADCASTB state_escape(DI), Y6
	MOVQ         $13, AX
	VMOVQ        AX, X7
	VPBROADCASTB X7, Y7
	MOVQ         $10, AX
	VMOVQ        AX, X8
	VPBROADCASTB X8, Y8
	VPCMPEQB     X9, X9, X9   // all ones: multiplying by it is a prefix XOR
	VMOVDQA      Y8, Y10      // the least signed byte seen; any positive start will do

	VBROADCASTI128 signs<>(SB), Y11
	VPXOR          Y12, Y12, Y12

block:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	VPMINSB Y0, Y10, Y10
	VPMINSB Y1, Y10, Y10
	SIGNS(Y0)
	SIGNS(Y1)

	// R8 = escaped
	MOVQ  state_hasEscape(DI), R8
	TESTQ R8, R8
	JZ    lines
	MATCH(Y6, BX)
	MOVQ  BX, escapes-16(SP)
	MOVQ  state_escaped(DI), CX
	ANDNQ BX, CX, BX
	LEAQ  (CX)(BX*2), CX          // follows
	MOVQ  $0x5555555555555555, R9
	ANDNQ BX, R9, R8
	ANDNQ R8, CX, R8
	XORL  AX, AX
	ADDQ  BX, R8
	SETCS AX
	MOVQ  AX, state_escaped(DI)
	ADDQ  R8, R8
	XORQ  R9, R8
	ANDQ  CX, R8

lines:
	MATCH(Y7, BX)
	MATCH(Y8, CX)
	MOVQ  BX, cr-24(SP)
	MOVQ  CX, lf-32(SP)
	SHIFTED(BX, state_afterCR, AX)
	ANDNQ CX, AX, AX
	ORQ   BX, AX
	MOVQ  AX, Block_Lines(DX)
	ORQ   BX, CX
	CARRY(BX, state_afterCR)

	// R9 = candidates, R10 = quotes
	ANDNQ CX, R8, CX
	MOVQ  CX, breaks-40(SP)
	MATCH(Y4, R9)
	ANDNQ R9, R8, R9
	ORQ   CX, R9
	MATCH(Y5, R10)
	ANDQ  state_hasQuote(DI), R10
	ANDNQ R10, R8, R10

quotes:
	// R8 = inside, R11 = seps, R12 = closing, R13 = afterClosing, BX = late
	VMOVQ      R10, X2
	VPCLMULQDQ $0, X9, X2, X2
	VMOVQ      X2, R8
	XORQ       state_inQuote(DI), R8
	ANDNQ      R9, R8, R11
	ANDNQ      R10, R8, R12
	SHIFTED(R12, state_afterClose, R13)
	SHIFTED(R11, state_afterSep, BX)
	ANDNQ      R10, BX, BX
	ANDQ       R8, BX
	MOVQ       state_quoteAnywhere(DI), AX
	ORQ        R13, AX
	ANDNQ      BX, AX, AX
	JNZ        stray

	SARQ $63, R8
	MOVQ R8, state_inQuote(DI)
	CARRY(R12, state_afterClose)

	// BX = dirty
	ANDNQ R13, R11, R13
	ORQ   R13, BX
	ORQ   escapes-16(SP), BX
	MOVQ  R11, CX
	NOTQ  CX
	MOVQ  state_inDirty(DI), AX
	NEGQ  AX                    // sets the carry flag, and is 0 or all ones
	ADCQ  CX, BX
	SBBQ  AX, AX
	NEGQ  AX
	MOVQ  AX, state_inDirty(DI)

	// AX = marked
	MOVQ  cr-24(SP), CX
	ANDQ  R11, CX
	SHIFTED(CX, state_afterEndCR, AX)
	ANDQ  lf-32(SP), AX
	ANDNQ R11, AX, AX
	CARRY(CX, state_afterEndCR)
	CARRY(R11, state_afterSep)

	MOVQ AX, Block_Seps(DX)
	ANDQ AX, BX
	MOVQ BX, Block_Dirty(DX)
	ANDQ breaks-40(SP), AX
	MOVQ AX, Block_Ends(DX)

	ADDQ $Block__size, DX
	ADDQ $64, SI
	CMPQ SI, end-8(SP)
	JB   block

	VPXOR     Y0, Y0, Y0
	VPCMPGTB  Y0, Y10, Y0
	VPMOVMSKB Y0, AX
	NOTL      AX
	ORQ       AX, state_unusual(DI)
	VPMOVMSKB Y12, AX
	ORQ       AX, state_signs(DI)
	VZEROUPPER
	RET

stray:
	MOVQ    AX, CX
	NEGQ    CX
	ORQ     AX, CX       // from
	MOVQ    R9, AX
	ANDQ    CX, AX       // ahead
	BLSMSKQ AX, AX
	ANDQ    CX, AX
	ANDNQ   R10, AX, R10
	JMP     quotes
