package source

import (
	"slices"
	"strings"
	"sync"

	"github.com/xrash/smetrics"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// charset is an encoding. One with no way to decode is known but not supported.
type charset struct {
	name     string
	aliases  string // folded, between spaces; the folded name is implied
	verbatim bool   // needs no decoding
	codec

	once  sync.Once
	codes [][]byte // see codeOf
}

// codec is x/text's encoding, with what it takes to read that strictly and as PostgreSQL does.
type codec struct {
	table   encoding.Encoding
	patches []patch
	width   widthFunc
	unit    int // bytes in a code unit
	// hidesASCII says that a byte below 0x80 may be part of another character.
	hidesASCII bool
}

func singleByte(table encoding.Encoding, patches ...patch) codec {
	return codec{table: table, patches: patches, width: byteWidth, unit: 1}
}

func iso(table encoding.Encoding) codec { return singleByte(table, isoPatches...) }

var (
	eucJP   = codec{japanese.EUCJP, eucJPPatches, eucJPWidth, 1, false}
	eucCN   = codec{simplifiedchinese.GBK, eucCNPatches, eucWidth, 1, false}
	eucKR   = codec{korean.EUCKR, eucKRPatches, eucWidth, 1, false}
	sjis    = codec{japanese.ShiftJIS, sjisPatches, sjisWidth, 1, true}
	gbk     = codec{simplifiedchinese.GBK, gbkPatches, pairWidth, 1, true}
	gb18030 = codec{simplifiedchinese.GB18030, gb18030Patches, gb18030Width, 1, true}
	uhc     = codec{korean.EUCKR, uhcPatches, uhcWidth, 1, true}
	big5    = codec{traditionalchinese.Big5, big5Patches, pairWidth, 1, true}
	utf16le = codec{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), keepFFFD(0xFDFF), utf16Width(1), 2, true}
	utf16be = codec{unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), keepFFFD(0xFFFD), utf16Width(0), 2, true}
	utf32le = codec{utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), keepFFFD(0xFDFF0000), utf32Width, 4, true}
	utf32be = codec{utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), keepFFFD(0x0000FFFD), utf32Width, 4, true}
)

// charsets has our own names because those of x/text follow browsers, to which latin1 is WIN1252.
var charsets = []*charset{
	{name: "UTF8", aliases: "unicode utf8sig utf8bom utf8mb4 cp65001", verbatim: true},
	{name: "SQL_ASCII", aliases: "ascii usascii", verbatim: true},

	{name: "WIN1252", aliases: "windows1252 cp1252", codec: singleByte(charmap.Windows1252)},
	{name: "WIN1250", aliases: "windows1250 cp1250", codec: singleByte(charmap.Windows1250)},
	{name: "WIN1251", aliases: "windows1251 cp1251 win", codec: singleByte(charmap.Windows1251)},
	{name: "WIN1253", aliases: "windows1253 cp1253", codec: singleByte(charmap.Windows1253)},
	{name: "WIN1254", aliases: "windows1254 cp1254", codec: singleByte(charmap.Windows1254)},
	{name: "WIN1255", aliases: "windows1255 cp1255", codec: singleByte(charmap.Windows1255, win1255Patches...)},
	{name: "WIN1256", aliases: "windows1256 cp1256", codec: singleByte(charmap.Windows1256)},
	{name: "WIN1257", aliases: "windows1257 cp1257", codec: singleByte(charmap.Windows1257)},
	{name: "WIN1258", aliases: "windows1258 cp1258 abc tcvn tcvn5712 vscii", codec: singleByte(charmap.Windows1258)},
	{name: "WIN866", aliases: "windows866 cp866 ibm866 alt", codec: singleByte(charmap.CodePage866)},
	{name: "WIN874", aliases: "windows874 cp874", codec: singleByte(charmap.Windows874)},
	{name: "KOI8R", aliases: "koi8", codec: singleByte(charmap.KOI8R)},
	{name: "KOI8U", codec: singleByte(charmap.KOI8U, koi8uPatches...)},
	{name: "LATIN1", aliases: "iso88591", codec: iso(charmap.ISO8859_1)},
	{name: "LATIN2", aliases: "iso88592", codec: iso(charmap.ISO8859_2)},
	{name: "LATIN3", aliases: "iso88593", codec: iso(charmap.ISO8859_3)},
	{name: "LATIN4", aliases: "iso88594", codec: iso(charmap.ISO8859_4)},
	{name: "LATIN5", aliases: "iso88599", codec: iso(charmap.ISO8859_9)},
	{name: "LATIN6", aliases: "iso885910", codec: iso(charmap.ISO8859_10)},
	{name: "LATIN7", aliases: "iso885913", codec: iso(charmap.ISO8859_13)},
	{name: "LATIN8", aliases: "iso885914", codec: iso(charmap.ISO8859_14)},
	{name: "LATIN9", aliases: "iso885915", codec: iso(charmap.ISO8859_15)},
	{name: "LATIN10", aliases: "iso885916", codec: iso(charmap.ISO8859_16)},
	{name: "ISO_8859_5", codec: iso(charmap.ISO8859_5)},
	{name: "ISO_8859_6", codec: iso(charmap.ISO8859_6)},
	{name: "ISO_8859_7", codec: iso(charmap.ISO8859_7)},
	{name: "ISO_8859_8", codec: iso(charmap.ISO8859_8)},

	{name: "EUC_JP", codec: eucJP},
	{name: "EUC_CN", aliases: "gb2312", codec: eucCN},
	{name: "EUC_KR", codec: eucKR},
	{name: "SJIS", aliases: "shiftjis mskanji win932 windows932 cp932 windows31j", codec: sjis},
	{name: "GBK", aliases: "win936 windows936 cp936", codec: gbk},
	{name: "GB18030", codec: gb18030},
	{name: "UHC", aliases: "win949 windows949 cp949", codec: uhc},
	{name: "BIG5", aliases: "win950 windows950 cp950", codec: big5},

	// Inspect gives UTF16 and UTF32 a byte order.
	{name: "UTF16", aliases: "ucs2", codec: utf16le},
	{name: "UTF16LE", aliases: "ucs2le", codec: utf16le},
	{name: "UTF16BE", aliases: "ucs2be", codec: utf16be},
	{name: "UTF32", aliases: "ucs4", codec: utf32le},
	{name: "UTF32LE", aliases: "ucs4le", codec: utf32le},
	{name: "UTF32BE", aliases: "ucs4be", codec: utf32be},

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

func (c *charset) supported() bool { return c.verbatim || c.table != nil }

// keepsASCII reports whether a byte below 0x80 is always that ASCII character.
func (c *charset) keepsASCII() bool { return c.supported() && !c.hidesASCII }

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
	return "", e.WithHint("Give option encoding a name that PostgreSQL uses, " +
		"such as UTF8, WIN1252 or LATIN1, or UTF16.")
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
