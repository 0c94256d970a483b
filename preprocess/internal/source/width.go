package source

// A widthFunc returns the length of the byte sequence that starts src: one code unit if it is malformed, and 0 if src
// ends too soon to tell.
//
// x/text does not say where an invalid sequence ends. With these, a stray lead byte never swallows a comma, a quote or
// a line end, and an undefined pair never leaves its second byte behind as a delimiter.
type widthFunc func(src []byte) int

// The bytes that select EUC's further planes.
const (
	eucShift2 = 0x8E
	eucShift3 = 0x8F
)

func isAny(byte) bool         { return true }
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

func byteWidth([]byte) int      { return 1 }
func eucWidth(src []byte) int   { return widthIf(isEUC(src[0]), src, isEUC) }
func pairWidth(src []byte) int  { return widthIf(isLead(src[0]), src, isTrail) }
func uhcWidth(src []byte) int   { return widthIf(isLead(src[0]), src, isUHCTrail) }
func sjisWidth(src []byte) int  { return widthIf(isSJISLead(src[0]), src, isSJISTrail) }
func utf32Width(src []byte) int { return widthIf(true, src, isAny, isAny, isAny) }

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

// utf16Width takes the place of the high byte within a code unit. Only a surrogate pair has two units.
func utf16Width(high int) widthFunc {
	return func(src []byte) int {
		switch {
		case len(src) < 2:
			return 0
		case src[high]&0xFC != 0xD8:
			return 2
		case len(src) < 4:
			return 0
		case src[2+high]&0xFC != 0xDC:
			return 2
		}
		return 4
	}
}
