package source

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/xrash/smetrics"
	"golang.org/x/text/encoding/charmap"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// charset is an encoding. One with no way to decode is known but not supported.
type charset struct {
	name    string
	aliases string // folded, between spaces; the folded name is implied

	verbatim bool             // needs no decoding
	single   *charmap.Charmap // one byte a character
	patches  []patch          // where PostgreSQL differs from single
	multi    *multiByte
	unit     int // bytes in a code unit of UTF-16 or UTF-32

	once       sync.Once
	repertoire []bool // by code point, up to U+FFFF
}

// charsets has our own names because those of x/text follow browsers, to which latin1 is WIN1252.
var charsets = []*charset{
	{name: "UTF8", aliases: "unicode utf8sig utf8bom utf8mb4 cp65001", verbatim: true},
	{name: "SQL_ASCII", aliases: "ascii usascii", verbatim: true},

	{name: "WIN1252", aliases: "windows1252 cp1252", single: charmap.Windows1252},
	{name: "WIN1250", aliases: "windows1250 cp1250", single: charmap.Windows1250},
	{name: "WIN1251", aliases: "windows1251 cp1251 win", single: charmap.Windows1251},
	{name: "WIN1253", aliases: "windows1253 cp1253", single: charmap.Windows1253},
	{name: "WIN1254", aliases: "windows1254 cp1254", single: charmap.Windows1254},
	{name: "WIN1255", aliases: "windows1255 cp1255", single: charmap.Windows1255, patches: win1255Patches},
	{name: "WIN1256", aliases: "windows1256 cp1256", single: charmap.Windows1256},
	{name: "WIN1257", aliases: "windows1257 cp1257", single: charmap.Windows1257},
	{name: "WIN1258", aliases: "windows1258 cp1258 abc tcvn tcvn5712 vscii", single: charmap.Windows1258},
	{name: "WIN866", aliases: "windows866 cp866 ibm866 alt", single: charmap.CodePage866},
	{name: "WIN874", aliases: "windows874 cp874", single: charmap.Windows874},
	{name: "KOI8R", aliases: "koi8", single: charmap.KOI8R},
	{name: "KOI8U", single: charmap.KOI8U, patches: koi8uPatches},
	{name: "LATIN1", aliases: "iso88591", single: charmap.ISO8859_1, patches: isoPatches},
	{name: "LATIN2", aliases: "iso88592", single: charmap.ISO8859_2, patches: isoPatches},
	{name: "LATIN3", aliases: "iso88593", single: charmap.ISO8859_3, patches: isoPatches},
	{name: "LATIN4", aliases: "iso88594", single: charmap.ISO8859_4, patches: isoPatches},
	{name: "LATIN5", aliases: "iso88599", single: charmap.ISO8859_9, patches: isoPatches},
	{name: "LATIN6", aliases: "iso885910", single: charmap.ISO8859_10, patches: isoPatches},
	{name: "LATIN7", aliases: "iso885913", single: charmap.ISO8859_13, patches: isoPatches},
	{name: "LATIN8", aliases: "iso885914", single: charmap.ISO8859_14, patches: isoPatches},
	{name: "LATIN9", aliases: "iso885915", single: charmap.ISO8859_15, patches: isoPatches},
	{name: "LATIN10", aliases: "iso885916", single: charmap.ISO8859_16, patches: isoPatches},
	{name: "ISO_8859_5", single: charmap.ISO8859_5, patches: isoPatches},
	{name: "ISO_8859_6", single: charmap.ISO8859_6, patches: isoPatches},
	{name: "ISO_8859_7", single: charmap.ISO8859_7, patches: isoPatches},
	{name: "ISO_8859_8", single: charmap.ISO8859_8, patches: isoPatches},

	{name: "EUC_JP", multi: &eucJP},
	{name: "EUC_CN", aliases: "gb2312", multi: &eucCN},
	{name: "EUC_KR", multi: &eucKR},
	{name: "SJIS", aliases: "shiftjis mskanji win932 windows932 cp932 windows31j", multi: &sjis},
	{name: "GBK", aliases: "win936 windows936 cp936", multi: &gbk},
	{name: "GB18030", multi: &gb18030},
	{name: "UHC", aliases: "win949 windows949 cp949", multi: &uhc},
	{name: "BIG5", aliases: "win950 windows950 cp950", multi: &big5},

	// Inspect gives UTF16 and UTF32 a byte order.
	{name: "UTF16", aliases: "ucs2", unit: 2},
	{name: "UTF16LE", aliases: "ucs2le", unit: 2},
	{name: "UTF16BE", aliases: "ucs2be", unit: 2},
	{name: "UTF32", aliases: "ucs4", unit: 4},
	{name: "UTF32LE", aliases: "ucs4le", unit: 4},
	{name: "UTF32BE", aliases: "ucs4be", unit: 4},

	{name: "EUC_TW"},
	{name: "EUC_JIS_2004"},
	{name: "SHIFT_JIS_2004"},
	{name: "JOHAB"},
	{name: "MULE_INTERNAL"},
}

// findCharset takes a canonical name, and returns nil for any other.
func findCharset(name string) *charset {
	for _, c := range charsets {
		if c.name == name {
			return c
		}
	}
	return nil
}

func (c *charset) supported() bool {
	return c.verbatim || c.single != nil || c.multi != nil || c.unit > 0
}

// keepsASCII reports whether a byte below 0x80 is always that ASCII character.
func (c *charset) keepsASCII() bool {
	return c.verbatim || c.single != nil || c.multi != nil && c.multi.keepsASCII
}

func (c *charset) spellings() []string { return append(strings.Fields(c.aliases), fold(c.name)) }

// fold drops case and punctuation, as PostgreSQL does.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(name))
}

// LookupEncoding returns the canonical form of an encoding's name or alias.
// "utf-16" and "utf-32" give UTF16 and UTF32, whose byte order Inspect finds.
func LookupEncoding(name string) (canonical string, err error) {
	folded := fold(name)
	for _, c := range charsets {
		if !slices.Contains(c.spellings(), folded) {
			continue
		}
		if !c.supported() {
			return "", unsupportedEncoding(c.name)
		}
		return c.name, nil
	}
	e := fault.New(fault.BadOption, "unknown encoding %q", name)
	if nearest := nearestEncoding(folded); nearest != "" {
		return "", e.WithHint("Perhaps you meant %s for option encoding.", nearest)
	}
	return "", e.WithHint("Give option encoding a name that PostgreSQL uses, such as UTF8, WIN1252 or LATIN1, or UTF16.")
}

func unsupportedEncoding(name string) *fault.Error {
	return fault.New(fault.NotSupported, "encoding %s is not supported", name).
		WithHint("Convert the file to UTF-8 first, for example with iconv, or load it with plain COPY.")
}

// nearestEncoding returns the encoding that folded is a likely slip for, if any.
func nearestEncoding(folded string) string {
	nearest, least := "", min(len(folded)/2, 3)+1
	for _, c := range charsets {
		for _, spelling := range c.spellings() {
			distance := smetrics.WagnerFischer(folded, spelling, 1, 1, 1)
			if distance < least && c.supported() {
				nearest, least = c.name, distance
			}
		}
	}
	return nearest
}

// CanEncode reports whether a database in the given encoding, named as the
// server names it, can hold r. Where we have no table it says yes, which
// leaves the server to judge.
func CanEncode(encoding string, r rune) bool {
	if r < utf8.RuneSelf {
		return true
	}
	c := findCharset(encoding)
	if c == nil || c.single == nil && (c.multi == nil || !c.multi.keepsASCII) {
		return true
	}
	c.once.Do(c.listRepertoire)
	return int(r) < len(c.repertoire) && c.repertoire[r]
}

// listRepertoire decodes every code of a single-byte or EUC encoding.
func (c *charset) listRepertoire() {
	c.repertoire = make([]bool, 0x10000)
	add := func(r rune) {
		if r != undefined {
			c.repertoire[r] = true
		}
	}
	if c.single != nil {
		for b := 0x80; b <= 0xFF; b++ {
			add(c.singleRune(byte(b)))
		}
		return
	}
	if c.multi == &eucJP {
		add('¦') // stored as the code that reads back as U+FFE4
	}
	d := newMultiDecoder(c.multi)
	for code := 0x8080; code <= 0xFFFF; code++ {
		plane2 := []byte{eucShift3, byte(code >> 8), byte(code)}
		for _, seq := range [][]byte{plane2[1:], plane2} {
			if seq[0] >= utf8.RuneSelf && c.multi.width(seq) == len(seq) {
				add(d.convert(seq))
			}
		}
	}
}
