//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "quick_amd64.h"

// DAYS sets AX to the days from 2000 to the YYYY-MM-DD at BX, which may not be
// the 29th of February. It follows pgtype's civilDays, and clobbers DX, R11 and R15.
// 5243 / 2^19 is a hundredth, and 730,425 days lie between March of the year 0 and 2000.
//
//	bytes         2   0   2   1   -   0   3   -   0   4
//	dateForm      0   0   0   0   -   0   0   -   0   0    XOR leaves a digit's value, and 0 for a hyphen
//	dateLimits    9   9   9   9   0   9   9   0   9   9    anything above these goes to stop
//	dateDigits    0   1   2   3   5   6   8   9
//	shuffled      2   0   2   1   0   3   0   4
//	TENS             20      21       3       4
//	dateWeights     100       1     256       1
//	                       2021          0x0304            AX = year, R11 = month, R15 = day
//
// Example: date "2021-03-04" 00000004 00001e35
#define DAYS \
	VMOVDQU    (SI)(BX*1), X0;                             \
	VPXOR      tables_dateForm(R12), X0, X0;               \
	VPSUBUSB   tables_dateLimits(R12), X0, X1;             \
	VPTEST     X1, X1;                                     \
	JNZ        stop;                                       \
	VPSHUFB    tables_dateDigits(R12), X0, X0;             \
	VPMADDUBSW TENS, X0, X0;                               \
	VPMADDWD   tables_dateWeights(R12), X0, X0;            \
	VMOVQ      X0, R11;                                    \
	MOVWLZX    R11, AX;                                    \
	SHRQ       $32, R11;                                   \
	MOVBLZX    R11, R15;                                   \
	SHRL       $8, R11;                                    \
	TESTL      AX, AX;                                     \
	JZ         stop;                                       \
	CMPL       R11, $12;                                   \
	JA         stop;                                       \
	DECL       R15;                                        \
	CMPL       R15, tables_monthLengths(R12)(R11*4);       \
	JAE        stop;                                       \
	ADDL       tables_monthStarts(R12)(R11*4), R15;        \
	CMPL       R11, $3;                                    \
	SBBL       $0, AX;                                     \
	IMUL3L     $5243, AX, DX;                              \
	SHRL       $19, DX;                                    \
	IMUL3L     $1461, AX, AX;                              \
	SHRL       $2, AX;                                     \
	SUBL       DX, AX;                                     \
	SHRL       $2, DX;                                     \
	ADDL       DX, AX;                                     \
	LEAQ       -730425(AX)(R15*1), AX

TEXT ·quickDate(SB), NOSPLIT, $0
	FIELD
	CMPL CX, $10
	JNE  stop
	DAYS
	PUT4
	EXITS

// PAIR sets out to the value of two digits, which must not exceed most. It clobbers AX.
#define PAIR(at, most, out) \
	MOVBLZX at(BX)(CX*1), out;     \
	MOVBLZX (at+1)(BX)(CX*1), AX;  \
	SUBL    $0x30, out;            \
	SUBL    $0x30, AX;             \
	CMPL    AX, $9;                \
	JA      stop;                  \
	LEAL    (out)(out*4), out;     \
	LEAL    (AX)(out*2), out;      \
	CMPL    out, $most;            \
	JA      stop

// YYYY-MM-DD HH:MM:SS, perhaps with T for the space, with up to six decimals, and with Z, +HH or +HH:MM.
// Its twins are in pgtype/timestamp.go and timestamptz.go. The zone is found from the end, as a sign is below a point
// in ASCII, and digits and colons are above. Then the clock is read from byte 11:
//
//	bytes           1  0  :  2  0  :  3  0  .  2  5  +  0  5  :  3    CX = 22 without the zone; R11 = 19800
//	clockForm       0  0  :  0  0  :  0  0  .  0  0  0  0  0  0  .    XOR, as in DAYS
//	keep+27-CX     ff ff ff ff ff ff ff ff ff ff ff  0  0  0  0  0    missing decimals become zeros
//	clockLimits     2  9  0  5  9  0  5  9  0  9  9  9  9  9  9  0
//	clockDigits     0  1  3  4  6  7  _  _  9 10 11 12 13 14  _  _
//	shuffled        1  0  2  0  3  0  0  0  2  5  0  0  0  0  0  0
//	TENS              10    20    30     0    25     0     0     0
//	clockWeights    3600    60     1     0 10000   100     1     0
//	summed                           37230                  250000    AX = seconds, BX = microseconds
//
// Example: timestamptz "2021-03-04 10:20:30.25+05:30" 00000008 00025fad79c36210
TEXT ·quickTimestamp(SB), NOSPLIT, $0
	FIELD
	WITHIN(CX, 19, 32, stop)
	DAYS
	IMUL3Q $86400, AX, R15
	ADDQ   SI, BX
	CMPB   10(BX), $0x20
	JEQ    zone
	CMPB   10(BX), $0x54
	JNE    stop

	// This drops the zone from CX, and sets R11 to its seconds east.
zone:
	XORL    R11, R11
	CMPB    -1(BX)(CX*1), $0x5a
	JEQ     zulu
	CMPB    -3(BX)(CX*1), $0x2e
	JB      hours
	CMPB    -6(BX)(CX*1), $0x2e
	JAE     local
	PAIR(-2, 59, R11)
	SUBL    $3, CX
	CMPB    (BX)(CX*1), $0x3a
	JNE     stop

hours:
	PAIR(-2, 15, DX)
	SUBL    $3, CX
	IMUL3L  $60, DX, DX
	ADDL    DX, R11
	MOVBLZX (BX)(CX*1), DX
	NEGQ    DX
	ADDQ    $0x2c, DX                      // 1 for a plus, and -1 for a minus
	LEAL    1(DX), AX
	TESTL   $~2, AX
	JNZ     stop
	IMUL3Q  $60, DX, DX
	IMULQ   DX, R11
	JMP     clock

	// A timestamptz that names no zone takes the session's, if its offset is steady all that day.
local:
	CMPL step_kind(R9), $const_stepTimestamp
	JEQ  clock
	CMPQ R15, run_steadyFrom(R13)
	JLT  stop
	LEAQ 86400(R15), AX
	CMPQ AX, run_steadyTo(R13)
	JGT  stop
	MOVQ run_east(R13), R11
	JMP  clock

zulu:
	DECL CX

clock:
	WITHIN(CX, 19, 26, stop)
	CMPL       CX, $20
	JEQ        stop                        // a point with no decimals
	NEGQ       CX
	VMOVDQU    11(BX), X0
	VPXOR      tables_clockForm(R12), X0, X0
	VPAND      tables_keep+27(R12)(CX*1), X0, X0
	VPSUBUSB   tables_clockLimits(R12), X0, X1
	VPTEST     X1, X1
	JNZ        stop
	VPSHUFB    tables_clockDigits(R12), X0, X0
	VPMADDUBSW TENS, X0, X0
	VPMADDWD   tables_clockWeights(R12), X0, X0
	VPSRLQ     $32, X0, X1
	VPADDD     X1, X0, X0
	VMOVD      X0, AX                      // seconds
	VPEXTRD    $2, X0, BX                  // microseconds
	CMPL       AX, $86400
	JAE        stop
	ADDQ       R15, AX
	CMPL       step_kind(R9), $const_stepTimestamp
	JEQ        micros                      // a timestamp ignores its zone
	SUBQ       R11, AX

micros:
	IMULQ $1000000, AX
	ADDQ  BX, AX
	PUT8
	EXITS
