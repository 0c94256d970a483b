//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// SIGN sets DX to 1 and drops the first byte if that is a minus. It then
// requires 1 to 16 bytes, and loads them.
#define SIGN \
	XORL    DX, DX;      \
	CMPB    (BX), $0x2d; \
	SETEQ   DX;          \
	ADDQ    DX, BX;      \
	SUBQ    DX, CX;      \
	LEAQ    -1(CX), AX;  \
	CMPQ    AX, $15;     \
	JA      stop;        \
	VMOVDQU (BX), X0

// QUADS requires that X0 holds 16 digit values, and turns them into four numbers below 10,000.
#define QUADS \
	VPSUBUSB   tables_nines(R12), X0, X1; \
	VPTEST     X1, X1;                    \
	JNZ        stop;                      \
	VPMADDUBSW tables_tens(R12), X0, X0;  \
	VPMADDWD   tables_hundreds(R12), X0, X0

// DI is the output, R9 the step, R11 its kind, and BX and CX its value and length.
// Nothing that a step writes counts until it moves DI.
//
// Requires: AVX2, BMI1.
TEXT ·quickColumns(SB), NOSPLIT, $0-64
	MOVQ dst+0(FP), DI
	MOVQ data+8(FP), SI
	MOVQ fields+16(FP), R8
	MOVQ steps_base+24(FP), R9
	MOVQ steps_len+32(FP), R10
	LEAQ (R9)(R10*8), R10
	MOVQ ·quickTables(SB), R12

column:
	MOVL  step_kind(R9), R11
	TESTL R11, R11
	JZ    stop
	MOVL  step_field(R9), AX
	LEAQ  (AX)(AX*2), AX
	CMPB  const_fieldKind(R8)(AX*4), $const_kindNull
	JEQ   null
	MOVL  const_fieldOff(R8)(AX*4), BX
	MOVL  const_fieldLen(R8)(AX*4), CX
	ADDQ  SI, BX
	CMPL  R11, $const_stepDate
	JA    integer
	JEQ   date
	CMPL  R11, $const_stepNumeric
	JEQ   numeric

	CMPL    CX, $const_quickText
	JA      stop
	VMOVDQU (BX), Y0
	VMOVDQU 32(BX), Y1
	VMOVDQU Y0, 4(DI)
	VMOVDQU Y1, 36(DI)

	// CX is the length of the value, which is in place.
close:
	MOVL CX, AX
	SHLL $24, AX
	MOVL AX, (DI)
	LEAQ 4(DI)(CX*1), DI

next:
	ADDQ $step__size, R9
	CMPQ R9, R10
	JB   column

stop:
	SUBQ steps_base+24(FP), R9
	SHRQ $3, R9
	MOVQ R9, taken+48(FP)
	SUBQ dst+0(FP), DI
	MOVQ DI, written+56(FP)
	VZEROUPPER
	RET

null:
	MOVL $-1, (DI)
	ADDQ $4, DI
	JMP  next

integer:
	SIGN
	VPSUBB    tables_zeros(R12), X0, X0
	VPSHUFB   tables_align(R12)(CX*1), X0, X0
	QUADS
	VPACKUSDW X0, X0, X0
	VPMADDWD  tables_myriads(R12), X0, X0
	VMOVQ     X0, BX
	MOVL      BX, AX
	SHRQ      $32, BX
	IMULQ     $100000000, AX
	ADDQ      BX, AX
	NEGQ      DX
	XORQ      DX, AX
	SUBQ      DX, AX
	CMPL      R11, $const_stepInt4
	JEQ       int4
	JB        int2
	BSWAPQ    AX
	MOVQ      AX, 4(DI)
	MOVL      $8, CX
	JMP       close

int2:
	MOVWQSX AX, BX
	CMPQ    AX, BX
	JNE     stop
	BSWAPL  AX
	SHRL    $16, AX
	MOVL    AX, 4(DI)
	MOVL    $2, CX
	JMP     close

int4:
	MOVLQSX AX, BX
	CMPQ    AX, BX
	JNE     stop

word:
	BSWAPL AX
	MOVL   AX, 4(DI)
	MOVL   $4, CX
	JMP    close

	// YYYY-MM-DD, but not the 29th of February.
date:
	CMPL       CX, $10
	JNE        stop
	VMOVDQU    (BX), X0
	VPXOR      tables_dateForm(R12), X0, X0
	VPSUBUSB   tables_dateLimits(R12), X0, X1
	VPTEST     X1, X1
	JNZ        stop
	VPSHUFB    tables_dateDigits(R12), X0, X0
	VPMADDUBSW tables_tens(R12), X0, X0
	VPEXTRW    $2, X0, BX                    // month
	VPEXTRW    $3, X0, CX                    // day
	VPMADDWD   tables_hundreds(R12), X0, X0
	VMOVD      X0, AX                        // year
	TESTL      AX, AX
	JZ         stop
	CMPL       BX, $12
	JA         stop
	DECL       CX
	MOVBLZX    tables_months+month_length(R12)(BX*4), DX
	CMPL       CX, DX
	JAE        stop
	MOVWLZX    tables_months+month_start(R12)(BX*4), DX
	ADDL       DX, CX
	MOVBLZX    tables_months+month_late(R12)(BX*4), DX
	SUBL       DX, AX
	IMUL3L     $5243, AX, DX
	SHRL       $19, DX                       // centuries
	IMUL3L     $1461, AX, AX
	SHRL       $2, AX
	SUBL       DX, AX
	SHRL       $2, DX
	ADDL       DX, AX
	LEAL       -730425(AX)(CX*1), AX         // the days from March of the year 0 to 2000
	JMP        word

	// One to eight digits, and perhaps a point and up to eight more.
numeric:
	SIGN
	VPCMPEQB  tables_points(R12), X0, X1
	VPMOVMSKB X1, BX
	BTSL      CX, BX
	TZCNTL    BX, BX                         // the point, or the end
	LEAL      -1(BX), AX
	CMPL      AX, $7
	JA        stop
	MOVL      CX, R11
	SUBL      BX, R11
	CMPL      R11, $1
	ADCL      $-1, R11                       // the scale
	CMPL      R11, $8
	JA        stop
	NEGQ      CX
	SHLL      $4, BX
	VPSUBB    tables_zeros(R12), X0, X0
	VPAND     tables_keep+16(R12)(CX*1), X0, X0
	VPSHUFB   tables_aroundPoint(R12)(BX*1), X0, X0
	QUADS
	VPSHUFB   tables_groups(R12), X0, X0
	VMOVQ     X0, AX                         // four digits in base 10,000, the first highest
	XORL      BX, BX
	BSRQ      AX, CX
	JZ        header
	TZCNTQ    AX, R13
	SHRL      $4, R13
	SHRL      $4, CX
	LEAL      1(CX), BX
	SUBL      R13, BX                        // the count, without zeros at either end
	LEAL      -2(CX), R13
	MOVWLZX   R13, R13                       // the weight
	XORL      $3, CX
	SHLL      $4, CX
	SHLQ      CX, AX
	BSWAPQ    AX
	MOVQ      AX, 12(DI)
	MOVL      BX, AX
	SHLL      $16, AX
	ORQ       R13, AX
	SHLQ      $32, AX
	SHLL      $30, DX                        // the sign
	ORQ       AX, R11
	ORQ       DX, R11

header:
	BSWAPQ R11
	MOVQ   R11, 4(DI)
	LEAL   8(BX)(BX*1), CX
	JMP    close
