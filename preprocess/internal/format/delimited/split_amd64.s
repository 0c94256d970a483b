//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// A Mark is its offset, then a bit for a record's end, then one for a dirty field.
//
// func splitClean(s *splitting) (taken int)
TEXT ·splitClean(SB), NOSPLIT, $0-16
	MOVQ  s+0(FP), R8
	MOVQ  splitting_raw(R8), SI
	MOVQ  splitting_marks(R8), R9
	MOVQ  splitting_marks+8(R8), R10
	MOVQ  splitting_fields(R8), DI
	MOVQ  splitting_rows+8(R8), R11
	IMULQ $const_rowSize, R11
	ADDQ  splitting_rows(R8), R11       // the next row
	MOVL  splitting_quote(R8), R12
	MOVL  splitting_start(R8), BX
	MOVL  splitting_firstField(R8), R13
	XORL  CX, CX                        // marks taken

	PCALIGN $32

field:
	CMPQ    CX, R10
	JAE     done
	MOVL    (R9)(CX*4), R14
	TESTL   $1, R14
	JNZ     done
	MOVL    R14, DX
	SHRL    $2, DX                      // the field's end
	MOVL    BX, const_fieldOff(DI)
	MOVL    DX, AX
	SUBL    BX, AX
	MOVL    AX, const_fieldLen(DI)
	JZ      empty
	MOVB    $const_kindBare, const_fieldKind(DI)
	MOVBLZX (SI)(BX*1), AX
	CMPL    AX, R12
	JEQ     quoted

stored:
	LEAL  1(DX), BX
	ADDQ  $const_fieldSize, DI
	INCQ  CX
	TESTL $2, R14
	JZ    field

	CMPB (SI)(DX*1), $13
	JEQ  afterCR

row:
	MOVL splitting_rowStart(R8), AX
	MOVL AX, const_rowStart(R11)
	MOVL BX, splitting_rowStart(R8)
	MOVL DX, const_rowEnd(R11)
	MOVL R13, const_rowFirst(R11)
	MOVL splitting_first(R8), DX
	ADDL CX, DX
	MOVL DX, AX
	SUBL R13, AX
	MOVL AX, const_rowCount(R11)
	MOVL DX, R13
	ADDQ $const_rowSize, R11
	JMP  field

afterCR:
	CMPQ BX, splitting_raw+8(R8)
	JAE  row
	CMPB (SI)(BX*1), $10
	JNE  row
	INCL BX
	JMP  row

empty:
	MOVL splitting_empty(R8), AX
	MOVB AX, const_fieldKind(DI)
	JMP  stored

quoted:
	INCL const_fieldOff(DI)
	SUBL $2, const_fieldLen(DI)
	MOVB $const_kindQuoted, const_fieldKind(DI)
	JMP  stored

done:
	MOVL BX, splitting_start(R8)
	MOVL R13, splitting_firstField(R8)
	SUBQ splitting_rows(R8), R11
	SHRQ $4, R11
	MOVQ R11, splitting_rows+8(R8)
	MOVQ CX, taken+8(FP)
	RET
