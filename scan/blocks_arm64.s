//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The state stays in registers from block to block.
#define inQuote       R4
#define firstEscaped  R5
#define afterSep      R6
#define afterClose    R7
#define afterCR       R8
#define afterEndCR    R9
#define inDirty       R10
#define hasQuote      R11
#define quoteAnywhere R12

#define escapes      R13
#define escaped      R14
#define cr           R15
#define lf           R16
#define breaks       R17
#define candidates   R19
#define quotes       R20
#define inside       R14 // once escaped has served
#define seps         R21
#define closing      R22
#define afterClosing R23
#define late         R24
#define x            R25
#define y            R26

// MATCH compares the 64 bytes of V0-V3 with those of want. NEON has no move-mask,
// so each match keeps its own bit of V21, and pairwise additions gather the bits.
// One more VADDP turns out into a 64-bit mask. It clobbers V4-V7.
#define MATCH(want, out) \
	VCMEQ want.B16, V0.B16, V4.B16; \
	VCMEQ want.B16, V1.B16, V5.B16; \
	VCMEQ want.B16, V2.B16, V6.B16; \
	VCMEQ want.B16, V3.B16, V7.B16; \
	VAND  V21.B16, V4.B16, V4.B16;  \
	VAND  V21.B16, V5.B16, V5.B16;  \
	VAND  V21.B16, V6.B16, V6.B16;  \
	VAND  V21.B16, V7.B16, V7.B16;  \
	VADDP V5.B16, V4.B16, V4.B16;   \
	VADDP V7.B16, V6.B16, V6.B16;   \
	VADDP V6.B16, V4.B16, out.B16

// MATCH2 sets two masks, which share the last addition.
#define MATCH2(wantA, maskA, wantB, maskB) \
	MATCH(wantA, V24);               \
	MATCH(wantB, V25);               \
	VADDP V25.B16, V24.B16, V24.B16; \
	VMOV  V24.D[0], maskA;           \
	VMOV  V24.D[1], maskB

// FOLD reduces V0-V3 into total, byte by byte. It clobbers V4 and V5.
#define FOLD(op, total) \
	op V1.B16, V0.B16, V4.B16; \
	op V3.B16, V2.B16, V5.B16; \
	op V5.B16, V4.B16, V4.B16; \
	op V4.B16, total.B16, total.B16

// The steps and their names are those of state.resolve, which explains them.
// BIC a, b, c sets c = b &^ a.
//
// Requires: ASIMD. The prefix XOR is six shifts, as some CPUs lack PMULL.
TEXT ·scanBlocksNEON(SB), NOSPLIT, $0-56
	MOVD s+0(FP), R0
	MOVD dst_base+8(FP), R1
	MOVD dst_len+16(FP), R2
	MOVD data_base+32(FP), R3

	MOVD state_inQuote(R0), inQuote
	MOVD state_escaped(R0), firstEscaped
	MOVD state_afterSep(R0), afterSep
	MOVD state_afterClose(R0), afterClose
	MOVD state_afterCR(R0), afterCR
	MOVD state_afterEndCR(R0), afterEndCR
	MOVD state_inDirty(R0), inDirty
	MOVD state_hasQuote(R0), hasQuote
	MOVD state_quoteAnywhere(R0), quoteAnywhere
	MOVD ZR, escapes

	MOVD  state_delimiter(R0), x
	VDUP  x, V16.D2
	MOVD  state_quote(R0), x
	VDUP  x, V17.D2
	MOVD  state_escape(R0), x
	VDUP  x, V18.D2
	VMOVI $13, V19.B16
	VMOVI $10, V20.B16
	MOVD  $0x8040201008040201, x
	VDUP  x, V21.D2
	VMOVI $1, V22.B16 // the least byte seen
	VMOVI $1, V23.B16 // the greatest

block:
	VLD1.P 64(R3), [V0.B16, V1.B16, V2.B16, V3.B16]
	FOLD(VUMIN, V22)
	FOLD(VUMAX, V23)
	MATCH2(V19, cr, V20, lf)
	MATCH2(V16, candidates, V17, quotes)
	ORR    cr, lf, breaks
	AND    hasQuote, quotes

	MOVD  state_hasEscape(R0), x
	CBZ   x, lines
	MATCH(V18, V24)
	VADDP V24.B16, V24.B16, V24.B16
	VMOV  V24.D[0], escapes
	BIC   firstEscaped, escapes, x
	ORR   x<<1, firstEscaped, y         // follows
	AND   $0xaaaaaaaaaaaaaaaa, x, escaped
	BIC   y, escaped, escaped
	ADDS  x, escaped, escaped
	CSET  CS, firstEscaped
	LSL   $1, escaped
	EOR   $0x5555555555555555, escaped
	AND   y, escaped
	BIC   escaped, breaks, breaks
	BIC   escaped, candidates, candidates
	BIC   escaped, quotes, quotes

lines:
	ORR  breaks, candidates
	ORR  cr<<1, afterCR, x
	BIC  x, lf, x
	ORR  cr, x
	MOVD x, Block_Lines(R1)
	LSR  $63, cr, afterCR

pair:
	EOR  quotes<<1, quotes, inside
	EOR  inside<<2, inside, inside
	EOR  inside<<4, inside, inside
	EOR  inside<<8, inside, inside
	EOR  inside<<16, inside, inside
	EOR  inside<<32, inside, inside
	EOR  inQuote, inside
	BIC  inside, candidates, seps
	BIC  inside, quotes, closing
	ORR  closing<<1, afterClose, afterClosing
	ORR  seps<<1, afterSep, x
	AND  inside, quotes, late
	BIC  x, late, late
	ORR  afterClosing, quoteAnywhere, x
	BIC  x, late, x
	CBNZ x, stray

	ASR $63, inside, inQuote
	LSR $63, seps, afterSep
	LSR $63, closing, afterClose

	// y = dirty
	BIC  seps, afterClosing, y
	ORR  late, y
	ORR  escapes, y
	MVN  seps, x
	CMP  $1, inDirty // sets the carry flag to it
	ADCS x, y, y
	CSET CS, inDirty

	// x = marked
	AND seps, cr
	ORR cr<<1, afterEndCR, x
	AND lf, x
	BIC x, seps, x
	LSR $63, cr, afterEndCR

	MOVD x, Block_Seps(R1)
	AND  x, breaks
	MOVD breaks, Block_Ends(R1)
	AND  x, y
	MOVD y, Block_Dirty(R1)

	ADD  $Block__size, R1
	SUB  $1, R2
	CBNZ R2, block

	MOVD inQuote, state_inQuote(R0)
	MOVD firstEscaped, state_escaped(R0)
	MOVD afterSep, state_afterSep(R0)
	MOVD afterClose, state_afterClose(R0)
	MOVD afterCR, state_afterCR(R0)
	MOVD afterEndCR, state_afterEndCR(R0)
	MOVD inDirty, state_inDirty(R0)

	VMOVI  $0, V0.B16
	VMOVI  $0x80, V1.B16
	VCMEQ  V0.B16, V22.B16, V0.B16
	VCMTST V1.B16, V23.B16, V1.B16
	VORR   V1.B16, V0.B16, V0.B16
	VMOV   V0.D[0], x
	VMOV   V0.D[1], y
	ORR    y, x
	MOVD   state_unusual(R0), y
	ORR    y, x
	MOVD   x, state_unusual(R0)
	RET

stray:
	NEG x, y
	ORR x, y             // from
	AND y, candidates, x // ahead
	SUB $1, x, late
	EOR late, x
	AND y, x
	BIC x, quotes, quotes
	B   pair
