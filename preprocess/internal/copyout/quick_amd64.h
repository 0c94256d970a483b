// What the routines of the quick kernel share. They have no frames, and only jump to each other.
//
//	DI   the output; nothing that a step writes counts until it moves DI
//	SI   run.data
//	R8   the first field of the row
//	R9   the step
//	R10  the row
//	R12  the tables
//	R13  the run
//	R14  the last DI at which a row has room
//
// AX, BX, CX, DX, R11, R15 and Y0 to Y2 are free.
//
// A routine may assume what quickRows requires: quickSlack bytes to read after its value, and quickRoom to write at DI.
// It either writes a field, with its length, and jumps to the next step, or goes to stop with DI unmoved.
//
// In the diagrams, memory runs from left to right, ? is a byte of some other value, and _ in a shuffle gives a zero.
// TestDiagrams runs each "Example" line, which ends with the field in hexadecimal.

// Constants from the tables, which stay in registers.
#define ZEROS    X8
#define NINES    X9
#define TENS     X10
#define HUNDREDS X11
#define MYRIADS  X12
#define POINTS   X13

// FIELD sets BX and CX to the offset and length of the step's value, unless that is NULL.
#define FIELD \
	MOVL step_field(R9), AX;                         \
	CMPB const_fieldKind(R8)(AX*1), $const_kindNull; \
	JEQ  null;                                       \
	MOVL const_fieldOff(R8)(AX*1), BX;               \
	MOVL const_fieldLen(R8)(AX*1), CX

// NEXT jumps to the next step.
#define NEXT \
	ADDQ $step__size, R9; \
	JMP  step_routine(R9)

// FIXED ends a step whose value, of a constant size, is in place.
#define FIXED(size) \
	MOVL $(size<<24), (DI); \
	ADDQ $(4+size), DI;     \
	NEXT

// PUT4 and PUT8 end a step whose value is in AX.
#define PUT4 \
	BSWAPL AX;        \
	MOVL   AX, 4(DI); \
	FIXED(4)

#define PUT8 \
	BSWAPQ AX;        \
	MOVQ   AX, 4(DI); \
	FIXED(8)

// EXITS ends every routine that uses FIELD.
#define EXITS \
null:                 \
	MOVL $-1, (DI);   \
	ADDQ $4, DI;      \
	NEXT;             \
stop:                 \
	JMP ·quickStop(SB)

// SIGN sets DX to 1 and drops the first byte if that is a minus.
#define SIGN \
	XORL  DX, DX;            \
	CMPB  (SI)(BX*1), $0x2d; \
	SETEQ DX;                \
	ADDQ  DX, BX;            \
	SUBQ  DX, CX

// WITHIN goes to other unless value is from low to high. It clobbers AX.
#define WITHIN(value, low, high, other) \
	LEAL -low(value), AX; \
	CMPL AX, $(high-low); \
	JA   other

// QUADS turns the 16 digit values of X0 into four numbers below 10,000, or goes to stop if one is above 9.
//
//	X0          0  0  0  0  0  0  0  0  0  0  0  1  2  3  4  5
//	TENS       10  1 10  1 10  1 10  1 10  1 10  1 10  1 10  1    multiply, and add in pairs
//	               0     0     0     0     0     1    23    45
//	HUNDREDS     100     1   100     1   100     1   100     1    likewise
//	X0                   0           0           1        2345
//
// Example: integer "12345" 00000004 00003039
#define QUADS \
	VPSUBUSB   NINES, X0, X1; \
	VPTEST     X1, X1;        \
	JNZ        stop;          \
	VPMADDUBSW TENS, X0, X0;  \
	VPMADDWD   HUNDREDS, X0, X0
