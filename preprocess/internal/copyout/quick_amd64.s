//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "quick_amd64.h"

#define ROUTINE(kind, name) DATA routines<>+(8*kind)(SB)/8, $name(SB)

ROUTINE(const_stepStop, ·quickStop)
ROUTINE(const_stepNextRow, nextRow<>)
ROUTINE(const_stepNull, alwaysNull<>)
ROUTINE(const_stepText, text<>)
ROUTINE(const_stepEncoded, encoded<>)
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

// quickRows fills the registers that quick_amd64.h lists, and jumps to the step.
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

	// The bounds that nextRow checks: the last row, and the last field at which a row can start.
	MOVQ run_rows+8(R13), AX
	DECQ AX
	SHLQ $4, AX
	ADDQ run_rows(R13), AX
	MOVQ AX, run_lastRow(R13)
	MOVQ run_fields+8(R13), AX
	SUBQ run_width(R13), AX
	MOVQ AX, run_lastFirst(R13)

	// Indexes become addresses. Steps and rows have 16 bytes, and fields 12. Row -1 has no fields.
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

// quickStop turns the addresses back into indexes, and returns from quickRows.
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

// nextRow writes the next row's count of fields and goes to the first step, if that row exists and has room and fields.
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

// alwaysNull serves a column that has no field.
TEXT alwaysNull<>(SB), NOSPLIT, $0
	MOVL $-1, (DI)
	ADDQ $4, DI
	NEXT

// Text of up to 64 bytes. It always copies 64, and the next field overwrites the excess.
//
//	data                a  b  c  ?  ?  ? ...
//	output  0  0  0  3  a  b  c  ?  ?  ? ...
//	        ^ DI before          ^ DI after
//
// Example: text "abc" 00000003 616263
TEXT text<>(SB), NOSPLIT, $0
	FIELD
	CMPL    CX, $const_quickSlack
	JA      stop
	VMOVDQU (SI)(BX*1), Y0
	VMOVDQU 32(SI)(BX*1), Y1
	VMOVDQU Y0, 4(DI)
	VMOVDQU Y1, 36(DI)
	MOVL    CX, AX
	BSWAPL  AX
	MOVL    AX, (DI)
	LEAQ    4(DI)(CX*1), DI
	NEXT
	EXITS

// A value of up to 32 bytes that the reader has encoded. It is copied as text is.
TEXT encoded<>(SB), NOSPLIT, $0
	FIELD
	CMPB    const_fieldKind(R8)(AX*1), $const_kindEncoded
	JNE     stop
	CMPL    CX, $32
	JA      stop
	VMOVDQU (SI)(BX*1), Y0
	VMOVDQU Y0, 4(DI)
	MOVL    CX, AX
	BSWAPL  AX
	MOVL    AX, (DI)
	LEAQ    4(DI)(CX*1), DI
	NEXT
	EXITS
