//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// An element is perhaps a space, perhaps a minus, one digit, and perhaps a point and more digits, in up to 31 bytes.
// Signs and lengths vary from one element to the next, so no branch depends on them. The digits are padded with zeros.
//
//	after the sign   3  .  0  1  2  3  4  5  6  7  8  ,  ?  ?  ?  ? ...    BX = 11 bytes
//	form             0  .  0  0  0  0  0  0  0  0  0  0  0  0  0  0 ...    an exclusive or gives the digits' values
//	kept             3  0  0  1  2  3  4  5  6  7  8  0  0  0  0  0 ...    none may be above its limit
//	tens                3     1    23    45    67    80     0     0 ...    the first pair has the weights 1 and 0
//	hundreds                301        2345        6780           0 ...
//	myriads                         3012345                67800000 ...
//	weights                            1e-6                   1e-14 ...    multiply, and add up as float8
//
// Each term of the sum is rounded four times, which leaves the sum within four units of its last place. It thus rounds
// to the same float4 as the exact value, unless the 29 bits that are dropped are near a half. Within eight, this stops.
//
// Requires: AVX2, BMI1.
TEXT ·putPlainElements(SB), NOSPLIT, $0-64
	MOVQ    out_base+0(FP), DI
	MOVQ    src_base+24(FP), SI
	MOVQ    src_len+32(FP), R8
	LEAQ    -34(SI)(R8*1), R8              // the last start that has a space, a minus and 32 bytes within src
	MOVQ    ·vectorTables(SB), R9
	VMOVDQU elementTables_commas(R9), Y8
	VMOVDQU elementTables_form(R9), Y9
	VMOVDQU elementTables_limits(R9), Y10
	VMOVDQU elementTables_tens(R9), Y11
	VMOVDQU elementTables_hundreds(R9), Y12
	VMOVDQU elementTables_myriads(R9), X13
	VMOVDQU elementTables_weights(R9), Y14

next:
	CMPQ SI, R8
	JGT  stop

	// CX is the offset of the comma. The next element waits for nothing else.
	VPCMPEQB  (SI), Y8, Y0
	VPMOVMSKB Y0, CX
	TZCNTL    CX, CX
	JCS       stop

	// AX is the offset of the first digit, DX is 1 for a minus, and BX is minus the length that remains.
	XORL  AX, AX
	XORL  DX, DX
	CMPB  (SI), $0x20
	SETEQ AX
	CMPB  (SI)(AX*1), $0x2d
	SETEQ DX
	ADDL  DX, AX
	MOVQ  AX, BX
	SUBQ  CX, BX
	JZ    stop

	VPXOR    (SI)(AX*1), Y9, Y0
	VPAND    elementTables_keep+32(R9)(BX*1), Y0, Y0
	VPSUBUSB Y10, Y0, Y1
	VPTEST   Y1, Y1
	JNZ      stop

	VPMADDUBSW   Y11, Y0, Y0
	VPMADDWD     Y12, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPACKUSDW    X1, X0, X0
	VPMADDWD     X13, X0, X0
	VCVTDQ2PD    X0, Y0
	VMULPD       Y14, Y0, Y0
	VEXTRACTF128 $1, Y0, X1
	VADDPD       X1, X0, X0
	VUNPCKHPD    X0, X0, X1
	VADDSD       X1, X0, X0

	VMOVD X0, AX
	SUBL  $((1<<28)-8), AX
	ANDL  $((1<<29)-1), AX
	CMPL  AX, $16
	JBE   stop

	VCVTSD2SS X0, X0, X0
	VMOVD     X0, AX
	SHLL      $31, DX
	ORL       DX, AX
	BSWAPL    AX
	MOVL      AX, (DI)
	ADDQ      $4, DI
	LEAQ      1(SI)(CX*1), SI
	JMP       next

stop:
	SUBQ out_base+0(FP), DI
	SUBQ src_base+24(FP), SI
	MOVQ DI, written+48(FP)
	MOVQ SI, read+56(FP)
	VZEROUPPER
	RET
