//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "quick_amd64.h"

// INTEGER sets AX to a value of perhaps a minus and then 1 to 16 digits. Its twin is in pgtype/int.go.
// The shuffle moves the digits to the end, so that each has a fixed weight.
//
//	after SIGN  1  2  3  4  5  6  7  8  9  ?  ?  ?  ?  ?  ?  ?    CX = 9, DX = 1
//	align+CX    _  _  _  _  _  _  _  0  1  2  3  4  5  6  7  8
//	shuffled    0  0  0  0  0  0  0  1  2  3  4  5  6  7  8  9
//	QUADS                0           1        2345        6789
//	MYRIADS                          1                23456789    AX = 1 * 10^8 + 23456789, negated if DX is 1
//
// Example: bigint "-123456789" 00000008 fffffffff8a432eb
#define INTEGER \
	SIGN;                                      \
	WITHIN(CX, 1, 16, stop);                   \
	VMOVDQU   (SI)(BX*1), X0;                  \
	VPSUBB    ZEROS, X0, X0;                   \
	VPSHUFB   tables_align(R12)(CX*1), X0, X0; \
	QUADS;                                     \
	VPACKUSDW X0, X0, X0;                      \
	VPMADDWD  MYRIADS, X0, X0;                 \
	VMOVQ     X0, BX;                          \
	MOVL      BX, AX;                          \
	SHRQ      $32, BX;                         \
	IMULQ     $100000000, AX;                  \
	ADDQ      BX, AX;                          \
	NEGQ      DX;                              \
	XORQ      DX, AX;                          \
	SUBQ      DX, AX

TEXT ·quickInt2(SB), NOSPLIT, $0
	FIELD
	INTEGER
	MOVWQSX AX, BX
	CMPQ    AX, BX
	JNE     stop   // out of range
	ROLW    $8, AX
	MOVW    AX, 4(DI)
	FIXED(2)
	EXITS

TEXT ·quickInt4(SB), NOSPLIT, $0
	FIELD
	INTEGER
	MOVLQSX AX, BX
	CMPQ    AX, BX
	JNE     stop   // out of range
	PUT4
	EXITS

TEXT ·quickInt8(SB), NOSPLIT, $0
	FIELD
	INTEGER
	PUT8
	EXITS

// Perhaps a minus, one to eight digits, and perhaps a point and up to eight more, in 16 bytes after the minus.
// The twin is in pgtype/numeric.go. A numeric has digits in base 10,000, so the shuffle puts the point in the middle.
//
//	after SIGN       1  2  3  4  5  .  6  7  8  ?  ?  ?  ?  ?  ?  ?    CX = 9, DX = 1
//	POINTS, and CX   0  0  0  0  0  1  0  0  0  1  ?  ?  ?  ?  ?  ?    BX = 5, the first set; the scale is 3
//	keep+16-CX      ff ff ff ff ff ff ff ff ff  0  0  0  0  0  0  0
//	aroundPoint[BX]  _  _  _  0  1  2  3  4  6  7  8  9 10 11 12 13
//	shuffled         0  0  0  1  2  3  4  5  6  7  8  0  0  0  0  0
//	QUADS                     1        2345        6780           0
//	weight                    1           0          -1          -2
//
// The field is: length, count, weight of the first digit, sign, scale, and the digits without zeros at either end.
//
// Example: numeric "-12345.678" 0000000e 0003 0001 4000 0003 0001 0929 1a7c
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
	QUADS
	VPSHUFB   tables_groups(R12), X0, X0
	VMOVQ     X0, AX                                // four digits in base 10,000, the first highest

	// Write the digits without the leading zeros. The value zero has no digits, weight or sign.
	LZCNTQ AX, CX
	SBBQ   R15, R15     // all ones if the value is zero
	TZCNTQ AX, BX
	ANDL   $0x30, CX    // the bits of the leading zero digits
	SHLXQ  CX, AX, AX
	BSWAPQ AX
	MOVQ   AX, 12(DI)

	// Count them, without the trailing zeros either.
	SHRL  $4, CX
	SHRL  $4, BX
	XORL  $3, CX        // 3 - leading
	SUBL  CX, BX
	NEGL  BX
	INCL  BX
	ANDNL BX, R15, BX   // the count: 4 - leading - trailing

	// Gather the count, weight, sign and scale in R11, 16 bits each.
	SUBL   $2, CX       // the weight: 1 - leading
	SHLL   $14, DX      // the sign
	SHLL   $16, CX
	ORL    CX, DX
	ANDNL  DX, R15, DX
	SHLQ   $16, DX
	ORQ    DX, R11
	RORXQ  $16, BX, AX
	ORQ    AX, R11
	BSWAPQ R11
	MOVQ   R11, 4(DI)

	// The length is 8 + 2 * count.
	LEAL  8(BX)(BX*1), CX
	RORXL $8, CX, AX
	MOVL  AX, (DI)
	LEAQ  4(DI)(CX*1), DI
	NEXT
	EXITS

// DECIMAL reads perhaps a minus and up to 31 digits, 19 of them significant, with perhaps a point. It sets AX to the
// digits, ZF if they are zero, R11 to the number of decimals, and R15 to 1 for a minus. Its twin is pgtype's scanFloat.
//
// It loads the 32 bytes that end with the value, and so leaves alone one that ends in the first 32 of the data.
// A second load, one byte earlier, closes the gap of the point. These are the last eight bytes:
//
//	Y0           ?  -  1  2  .  3  7  5
//	Y1           ?  ?  -  1  2  .  3  7
//	POINTS       ?  0  0  0  1  0  0  0    BX = 3 bytes after the last; R11 = BX if that is within the value
//	tail+BX      0  0  0  0  0 ff ff ff    takes Y0 where set, and else Y1
//	blended      ?  ?  -  1  2  3  7  5
//	tail+CX      0  0  0 ff ff ff ff ff    CX = 5 digits
//	digits       0  0  0  1  2  3  7  5    summed as in INTEGER: AX = 12375
//
// Example: float8 "-12.375" 00000008 c028c00000000000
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
// If adding up to five could change the rounding, it goes to stop. For one digit 1 and one decimal, as a float4:
//
//	DX, the digits at the top  1 00000000000000000000000 0 0000...
//	inverses[1], a tenth       1 10011001100110011001100 1 1001...
//	AX, the product at the top 1 10011001100110011001100 1 1001...
//	                           | the 23 bits of fraction | the carry, which rounds up
//	                           adds one to the exponent
//
// Example: real "0.1" 00000004 3dcccccd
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
