//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "quick_amd64.h"

// SMALL sets AX to a value of one to eight digits and no sign, or goes to other.
#define SMALL \
	WITHIN(CX, 1, 8, other);                     \
	VMOVQ     (SI)(BX*1), X0;                    \
	VPSUBB    ZEROS, X0, X0;                     \
	VPSHUFB   tables_align(R12)(CX*1), X0, X0;   \
	QUADS(other);                                \
	VPACKUSDW X0, X0, X0;                        \
	VPMADDWD  MYRIADS, X0, X0;                   \
	VMOVQ     X0, AX;                            \
	SHRQ      $32, AX

// SIXTEEN sets AX to the value of the four numbers that QUADS left. It clobbers BX.
#define SIXTEEN \
	VPACKUSDW X0, X0, X0;      \
	VPMADDWD  MYRIADS, X0, X0; \
	VMOVQ     X0, BX;          \
	MOVL      BX, AX;          \
	SHRQ      $32, BX;         \
	IMULQ     $100000000, AX;  \
	ADDQ      BX, AX

// SIGNED sets AX to a value of perhaps a minus and then 1 to 16 digits.
#define SIGNED \
	SIGN;                                    \
	WITHIN(CX, 1, 16, stop);                 \
	VMOVDQU (SI)(BX*1), X0;                  \
	VPSUBB  ZEROS, X0, X0;                   \
	VPSHUFB tables_align(R12)(CX*1), X0, X0; \
	QUADS(stop);                             \
	SIXTEEN;                                 \
	NEGQ    DX;                              \
	XORQ    DX, AX;                          \
	SUBQ    DX, AX

#define PUT2 \
	MOVWQSX AX, BX;    \
	CMPQ    AX, BX;    \
	JNE     stop;      \
	ROLW    $8, AX;    \
	MOVW    AX, 4(DI); \
	FIXED(2)

TEXT ·quickInt2(SB), NOSPLIT, $0
	FIELD
	SMALL
	PUT2

other:
	BECOME(anyInt2<>)
	EXITS

TEXT anyInt2<>(SB), NOSPLIT, $0
	FIELD
	SIGNED
	PUT2
	EXITS

TEXT ·quickInt4(SB), NOSPLIT, $0
	FIELD
	SMALL
	PUT4

other:
	BECOME(anyInt4<>)
	EXITS

TEXT anyInt4<>(SB), NOSPLIT, $0
	FIELD
	SIGNED
	MOVLQSX AX, BX
	CMPQ    AX, BX
	JNE     stop
	PUT4
	EXITS

TEXT ·quickInt8(SB), NOSPLIT, $0
	FIELD
	SMALL
	PUT8

other:
	BECOME(anyInt8<>)
	EXITS

TEXT anyInt8<>(SB), NOSPLIT, $0
	FIELD
	SIGNED
	PUT8
	EXITS

// One to eight digits, and perhaps a point and up to eight more.
TEXT ·quickNumeric(SB), NOSPLIT, $0
	FIELD
	SIGN
	WITHIN(CX, 1, 16, stop)
	VMOVDQU   (SI)(BX*1), X0
	VPCMPEQB  POINTS, X0, X1
	VPMOVMSKB X1, BX
	BTSL      CX, BX
	TZCNTL    BX, BX                                // the point, or the end
	WITHIN(BX, 1, 8, stop)
	MOVL      CX, R11
	SUBL      BX, R11
	CMPL      R11, $1
	ADCL      $-1, R11                              // the scale
	CMPL      R11, $8
	JA        stop
	NEGQ      CX
	SHLL      $4, BX
	VPSUBB    ZEROS, X0, X0
	VPAND     tables_keep+16(R12)(CX*1), X0, X0
	VPSHUFB   tables_aroundPoint(R12)(BX*1), X0, X0
	QUADS(stop)
	VPSHUFB   tables_groups(R12), X0, X0
	VMOVQ     X0, AX                                // four digits in base 10,000, the first highest

	// Zero has no digits, weight or sign.
	LZCNTQ  AX, CX
	SBBQ    R15, R15
	TZCNTQ  AX, BX
	ANDL    $0x30, CX                               // the bits of the leading zero digits
	SHLXQ   CX, AX, AX
	BSWAPQ  AX
	MOVQ    AX, 12(DI)
	SHRL    $4, CX
	SHRL    $4, BX
	XORL    $3, CX
	SUBL    CX, BX
	NEGL    BX
	INCL    BX
	ANDNL   BX, R15, BX                             // the count, without zeros at either end
	SUBL    $2, CX                                  // the weight
	SHLL    $14, DX                                 // the sign
	SHLL    $16, CX
	ORL     CX, DX
	ANDNL   DX, R15, DX
	SHLQ    $16, DX
	ORQ     DX, R11
	RORXQ   $16, BX, AX
	ORQ     AX, R11
	BSWAPQ  R11
	MOVQ    R11, 4(DI)
	LEAL    8(BX)(BX*1), CX
	RORXL   $8, CX, AX
	MOVL    AX, (DI)
	LEAQ    4(DI)(CX*1), DI
	NEXT
	EXITS

// DECIMAL reads up to 31 digits, 19 of them significant, and perhaps a point.
// It sets AX to the digits, R11 to the number of decimals, and R15 to 1 for a minus.
// It loads the bytes that end with the value, and closes up those before the point.
#define DECIMAL \
	LEAQ         -33(BX)(CX*1), R11;               \
	TESTQ        R11, R11;                         \
	JS           stop;                             \
	VMOVDQU      1(SI)(R11*1), Y0;                 \
	VMOVDQU      (SI)(R11*1), Y1;                  \
	SIGN;                                          \
	MOVL         DX, R15;                          \
	VPCMPEQB     Y13, Y0, Y2;                      \
	VPMOVMSKB    Y2, BX;                           \
	LZCNTL       BX, BX;                           \
	XORL         R11, R11;                         \
	CMPL         BX, CX;                           \
	CMOVLCS      BX, R11;                          \
	SBBL         $0, CX;                           \
	WITHIN(CX, 1, 31, stop);                       \
	VMOVDQU      tables_tail(R12)(BX*1), Y2;       \
	VPBLENDVB    Y2, Y0, Y1, Y0;                   \
	VPSUBB       Y8, Y0, Y0;                       \
	VPAND        tables_tail(R12)(CX*1), Y0, Y0;   \
	VPSUBUSB     tables_significant(R12), Y0, Y1;  \
	VPTEST       Y1, Y1;                           \
	JNZ          stop;                             \
	VPMADDUBSW   Y10, Y0, Y0;                      \
	VPMADDWD     Y11, Y0, Y0;                      \
	VEXTRACTI128 $1, Y0, X1;                       \
	VPACKUSDW    X0, X1, X0;                       \
	VPMADDWD     MYRIADS, X0, X0;                  \
	VMOVQ        X0, BX;                           \
	VPEXTRD      $3, X0, AX;                       \
	MOVL         BX, CX;                           \
	SHRQ         $32, BX;                          \
	IMULQ        $100000000, AX;                   \
	ADDQ         CX, AX;                           \
	IMULQ        $100000000, AX;                   \
	ADDQ         BX, AX

// NEAREST turns the result of DECIMAL, if not zero, into the bits of a float
// without its sign. It follows pgtype's nearestFloat, but first shifts the
// product to the top, so that the exact one is less than six above it.
#define NEAREST(fraction, bias) \
	LZCNTQ AX, CX;                               \
	SHLXQ  CX, AX, DX;                           \
	MULXQ  tables_inverses(R12)(R11*8), BX, AX;  \
	LZCNTQ AX, BX;                               \
	SHLXQ  BX, AX, AX;                           \
	ADDL   BX, CX;                               \
	MOVQ   $(1<<(62-fraction)), BX;              \
	SUBQ   AX, BX;                               \
	SHLQ   $(fraction+1), BX;                    \
	SHRQ   $(fraction+1), BX;                    \
	CMPQ   BX, $5;                               \
	JBE    stop;                                 \
	MOVQ   tables_exponents(R12)(R11*8), DX;     \
	SUBQ   CX, DX;                               \
	ADDQ   $(63+bias), DX;                       \
	SHLQ   $fraction, DX;                        \
	SHRQ   $(63-fraction), AX;                   \
	ADCQ   DX, AX

TEXT ·quickFloat4(SB), NOSPLIT, $0
	FIELD
	DECIMAL
	JZ sign
	NEAREST(23, 127)

sign:
	SHLL $31, R15
	ORL  R15, AX
	PUT4
	EXITS

TEXT ·quickFloat8(SB), NOSPLIT, $0
	FIELD
	DECIMAL
	SHLQ $63, R15

	// With both operands exact, a division rounds once. Full-precision columns
	// straddle the true bound of 2^53, which would make this branch unpredictable.
	MOVQ       AX, BX
	SHRQ       $44, BX
	JNZ        long
	CMPL       R11, $22
	JA         stop
	VCVTSI2SDQ AX, ZEROS, X0
	VDIVSD     tables_divisors(R12)(R11*8), X0, X0
	VMOVQ      X0, AX
	ORQ        R15, AX
	PUT8

long:
	NEAREST(52, 1023)
	ORQ R15, AX
	PUT8
	EXITS
