//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "quick_amd64.h"

#define ROUTINE(kind, name) DATA routines<>+(8*kind)(SB)/8, $name(SB)

ROUTINE(const_stepStop, ·quickStop)
ROUTINE(const_stepNextRow, nextRow<>)
ROUTINE(const_stepNull, alwaysNull<>)
ROUTINE(const_stepText, text<>)
ROUTINE(const_stepBool, boolean<>)
ROUTINE(const_stepUUID, uuid<>)
ROUTINE(const_stepInt2, ·quickInt2)
ROUTINE(const_stepInt4, ·quickInt4)
ROUTINE(const_stepInt8, ·quickInt8)
ROUTINE(const_stepNumeric, ·quickNumeric)
ROUTINE(const_stepFloat4, ·quickFloat4)
ROUTINE(const_stepFloat8, ·quickFloat8)
ROUTINE(const_stepDate, ·quickDate)
ROUTINE(const_stepTimestamp, ·quickTimestamp)
ROUTINE(const_stepTimestamptz, ·quickTimestamp)
GLOBL routines<>(SB), RODATA, $(8*const_stepKinds)

TEXT ·routine(SB), NOSPLIT, $0-16
	MOVQ kind+0(FP), AX
	LEAQ routines<>(SB), BX
	MOVQ (BX)(AX*8), AX
	MOVQ AX, ret+8(FP)
	RET

// Requires: AVX2, BMI1, BMI2.
TEXT ·quickRows(SB), NOSPLIT, $0-8
	MOVQ r+0(FP), R13
	MOVQ ·quickTables(SB), R12
	MOVQ run_data(R13), SI
	MOVQ run_dst(R13), DI
	MOVQ run_dst+16(R13), R14
	ADDQ DI, R14
	SUBQ run_room(R13), R14
	ADDQ DI, run_rowStart(R13)
	ADDQ run_dst+8(R13), DI

	VMOVDQU tables_zeros(R12), Y8
	VMOVDQU tables_nines(R12), Y9
	VMOVDQU tables_tens(R12), Y10
	VMOVDQU tables_hundreds(R12), Y11
	VMOVDQU tables_myriads(R12), Y12
	VMOVDQU tables_points(R12), Y13

	MOVQ run_rows+8(R13), AX
	DECQ AX
	SHLQ $4, AX
	ADDQ run_rows(R13), AX
	MOVQ AX, run_lastRow(R13)
	MOVQ run_fields+8(R13), AX
	SUBQ run_width(R13), AX
	MOVQ AX, run_lastFirst(R13)

	MOVQ run_step(R13), R9
	SHLQ $4, R9
	ADDQ run_steps(R13), R9
	MOVQ run_row(R13), R10
	SHLQ $4, R10
	JS   before
	MOVQ run_rows(R13), AX
	MOVL const_rowFirst(AX)(R10*1), AX
	LEAQ (AX)(AX*2), AX
	MOVQ run_fields(R13), R8
	LEAQ (R8)(AX*4), R8

before:
	ADDQ run_rows(R13), R10
	JMP  step_routine(R9)

// quickStop returns from quickRows.
TEXT ·quickStop(SB), NOSPLIT, $0
	SUBQ run_steps(R13), R9
	SHRQ $4, R9
	MOVQ R9, run_step(R13)
	SUBQ run_rows(R13), R10
	SARQ $4, R10
	MOVQ R10, run_row(R13)
	MOVQ run_dst(R13), AX
	SUBQ AX, run_rowStart(R13)
	SUBQ AX, DI
	MOVQ DI, run_dst+8(R13)
	VZEROUPPER
	RET

TEXT nextRow<>(SB), NOSPLIT, $0
	CMPQ    R10, run_lastRow(R13)
	JEQ     stop
	CMPQ    DI, R14
	JA      stop
	MOVL    (const_rowSize+const_rowFirst)(R10), AX
	CMPQ    AX, run_lastFirst(R13)
	JGT     stop
	ADDQ    $const_rowSize, R10
	LEAQ    (AX)(AX*2), AX
	MOVQ    run_fields(R13), R8
	LEAQ    (R8)(AX*4), R8
	MOVQ    DI, run_rowStart(R13)
	MOVWLZX run_header(R13), AX
	MOVW    AX, (DI)
	ADDQ    $2, DI
	MOVQ    run_steps(R13), R9
	JMP     step_routine(R9)

stop:
	JMP ·quickStop(SB)

TEXT alwaysNull<>(SB), NOSPLIT, $0
	MOVL $-1, (DI)
	ADDQ $4, DI
	NEXT

// CLOSE ends a step whose value, of CX bytes, is in place.
#define CLOSE \
	MOVL   CX, AX;          \
	BSWAPL AX;              \
	MOVL   AX, (DI);        \
	LEAQ   4(DI)(CX*1), DI; \
	NEXT

// text serves a column until it has a value of more than 16 bytes.
TEXT text<>(SB), NOSPLIT, $0
	FIELD
	CMPL    CX, $16
	JA      long
	VMOVDQU (SI)(BX*1), X0
	VMOVDQU X0, 4(DI)
	CLOSE

long:
	BECOME(longText<>)
	EXITS

TEXT longText<>(SB), NOSPLIT, $0
	FIELD
	VMOVDQU (SI)(BX*1), Y0
	VMOVDQU 32(SI)(BX*1), Y1
	VMOVDQU Y0, 4(DI)
	VMOVDQU Y1, 36(DI)
	CMPL    CX, $64
	JA      more
	CLOSE

more:
	CMPL CX, $const_quickText
	JA   stop
	LEAQ (DI)(CX*1), AX
	CMPQ AX, R14
	JA   stop
	ADDQ SI, BX
	MOVL $64, AX

copy:
	VMOVDQU (BX)(AX*1), Y0
	VMOVDQU 32(BX)(AX*1), Y1
	VMOVDQU Y0, 4(DI)(AX*1)
	VMOVDQU Y1, 36(DI)(AX*1)
	ADDL    $64, AX
	CMPL    AX, CX
	JB      copy
	CLOSE
	EXITS

// One letter or digit, or true or false in any case.
TEXT boolean<>(SB), NOSPLIT, $0
	FIELD
	MOVBLZX (SI)(BX*1), AX
	MOVBLZX tables_boolLetters(R12)(AX*1), DX
	DECL    DX
	JS      stop
	CMPL    CX, $1
	JNE     word

known:
	MOVB DX, 4(DI)
	FIXED(1)

word:
	CMPL  CX, $5
	JA    stop
	MOVQ  (SI)(BX*1), AX
	ORQ   tables_caseBits(R12), AX
	SHLL  $3, CX
	BZHIQ CX, AX, AX
	CMPQ  AX, tables_boolWords+8(R12)(DX*8)
	JEQ   known
	JMP   stop
	EXITS

// 32 hexadecimal digits with the usual four hyphens.
TEXT uuid<>(SB), NOSPLIT, $0
	FIELD
	CMPL         CX, $36
	JNE          stop
	ADDQ         SI, BX
	CMPB         8(BX), $0x2d
	JNE          stop
	CMPB         13(BX), $0x2d
	JNE          stop
	CMPB         18(BX), $0x2d
	JNE          stop
	CMPB         23(BX), $0x2d
	JNE          stop
	VMOVQ        (BX), X0
	VPINSRD      $2, 9(BX), X0, X0
	VPINSRD      $3, 14(BX), X0, X0
	VMOVDQU      20(BX), X1
	VPINSRD      $0, 19(BX), X1, X1
	VINSERTI128  $1, X1, Y0, Y0
	VPOR         tables_caseBits(R12), Y0, Y1
	VPSUBB       Y8, Y0, Y0                   // as digits
	VPSUBB       tables_letters(R12), Y1, Y1  // as letters
	VPSUBUSB     Y9, Y0, Y2
	VPSUBUSB     tables_fives(R12), Y1, Y3
	VPMINUB      Y2, Y3, Y2
	VPTEST       Y2, Y2
	JNZ          stop
	VPADDB       tables_tenMore(R12), Y1, Y1
	VPMINUB      Y0, Y1, Y0
	VPMADDUBSW   tables_sixteens(R12), Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPACKUSWB    X1, X0, X0
	VMOVDQU      X0, 4(DI)
	FIXED(16)
	EXITS
