package source

import (
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

// multiByte is an East Asian encoding. We find where each sequence ends, so
// that a stray lead byte never swallows a comma, quote or line end, and ask
// x/text only what one sequence means.
type multiByte struct {
	// width returns the length of the sequence that starts src, whose first byte
	// is not ASCII: 1 if it is malformed, and 0 if src ends too soon to tell.
	width      func(src []byte) int
	table      encoding.Encoding
	patches    []patch
	keepsASCII bool
}

var (
	eucJP   = multiByte{eucJPWidth, japanese.EUCJP, eucJPPatches, true}
	eucCN   = multiByte{eucWidth, simplifiedchinese.GBK, eucCNPatches, true}
	eucKR   = multiByte{eucWidth, korean.EUCKR, eucKRPatches, true}
	sjis    = multiByte{sjisWidth, japanese.ShiftJIS, sjisPatches, false}
	gbk     = multiByte{pairWidth, simplifiedchinese.GBK, gbkPatches, false}
	gb18030 = multiByte{gb18030Width, simplifiedchinese.GB18030, gb18030Patches, false}
	uhc     = multiByte{uhcWidth, korean.EUCKR, uhcPatches, false}
	big5    = multiByte{pairWidth, traditionalchinese.Big5, big5Patches, false}
)

// The bytes that select EUC's further planes.
const (
	eucShift2 = 0x8E
	eucShift3 = 0x8F
)

func isEUC(b byte) bool       { return 0xA1 <= b && b <= 0xFE }
func isLead(b byte) bool      { return 0x81 <= b && b <= 0xFE }
func isTrail(b byte) bool     { return 0x40 <= b && b <= 0xFE && b != 0x7F }
func isDigit(b byte) bool     { return '0' <= b && b <= '9' }
func isUHCTrail(b byte) bool  { return 'a' <= b|0x20 && b|0x20 <= 'z' || isLead(b) }
func isSJISLead(b byte) bool  { return 0x81 <= b && b <= 0x9F || 0xE0 <= b && b <= 0xFC }
func isSJISTrail(b byte) bool { return isTrail(b) && b <= 0xFC }

// widthIf is the width of a sequence that needs a lead byte and then one byte for each test.
func widthIf(lead bool, src []byte, tests ...func(byte) bool) int {
	if !lead {
		return 1
	}
	for i, test := range tests {
		if i+1 == len(src) {
			return 0
		}
		if !test(src[i+1]) {
			return 1
		}
	}
	return 1 + len(tests)
}

func eucWidth(src []byte) int  { return widthIf(isEUC(src[0]), src, isEUC) }
func pairWidth(src []byte) int { return widthIf(isLead(src[0]), src, isTrail) }
func uhcWidth(src []byte) int  { return widthIf(isLead(src[0]), src, isUHCTrail) }
func sjisWidth(src []byte) int { return widthIf(isSJISLead(src[0]), src, isSJISTrail) }

func eucJPWidth(src []byte) int {
	if src[0] == eucShift3 {
		return widthIf(true, src, isEUC, isEUC)
	}
	return widthIf(isEUC(src[0]) || src[0] == eucShift2, src, isEUC)
}

func gb18030Width(src []byte) int {
	if len(src) > 1 && isDigit(src[1]) {
		return widthIf(isLead(src[0]), src, isDigit, isLead, isDigit)
	}
	return pairWidth(src)
}

type multiDecoder struct {
	*multiByte
	library *encoding.Decoder
	pairs   *[0x8000]rune // the two-byte sequences met so far; 0 for the others
	scratch [4 * utf8.UTFMax]byte
}

func newMultiDecoder(m *multiByte) *multiDecoder {
	return &multiDecoder{multiByte: m, library: m.table.NewDecoder()}
}

func (d *multiDecoder) decode(dst, src []byte) (written, read int) {
	// Each rejected value is tried in several encodings, and would not repay the table.
	if d.pairs == nil && len(src) > headSize {
		d.pairs = new([0x8000]rune)
	}
	for read < len(src) {
		if src[read] < utf8.RuneSelf {
			n := copyASCII(dst[written:], src[read:])
			written, read = written+n, read+n
			continue
		}
		r, width := d.next(src[read:])
		if width == 0 {
			break
		}
		written, read = written+putRune(dst[written:], r), read+width
	}
	return written, read
}

// next decodes the sequence that starts src. Its width is 0 if it is incomplete.
func (d *multiDecoder) next(src []byte) (r rune, width int) {
	var known *rune
	if len(src) > 1 && d.pairs != nil {
		if known = &d.pairs[int(src[0]&0x7F)<<8|int(src[1])]; *known != 0 {
			return *known, 2
		}
	}
	if width = d.width(src); width == 0 {
		return undefined, 0
	}
	if r = d.convert(src[:width]); width == 2 && known != nil {
		*known = r
	}
	return r, width
}

// convert returns the character that PostgreSQL makes of one sequence.
func (d *multiDecoder) convert(seq []byte) rune {
	var code uint32
	for _, b := range seq {
		code = code<<8 | uint32(b)
	}
	if r, ok := patched(d.patches, code); ok {
		return r
	}
	n, _, err := d.library.Transform(d.scratch[:], seq, true)
	r, size := utf8.DecodeRune(d.scratch[:n])
	if err != nil || r == utf8.RuneError || size != n {
		return undefined
	}
	return r
}
