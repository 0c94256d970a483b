package source

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

func utf16LE(s string) string { return encode("UTF16LE", s) }

func encode(name, s string) string {
	if c := findCharset(name); c.table != nil {
		return must(c.table.NewEncoder().String(s))
	}
	return s
}

func decodeFrom(encoding string, r io.Reader) string {
	return must(readAll(decoded(io.NopCloser(r), encoding)))
}

// eachCode visits the byte sequences that might be one character of c, shortest first and then in order.
func eachCode(c *charset, visit func(...byte)) {
	for code := 0x80; code <= 0xFF; code++ {
		visit(byte(code))
	}
	_, single := c.table.(*charmap.Charmap)
	for code := 0x8000; code <= 0xFFFF && !single; code++ {
		visit(byte(code>>8), byte(code))
	}
	for code := 0x8000; code <= 0xFFFF && c.name == "EUC_JP"; code++ {
		visit(eucShift3, byte(code>>8), byte(code))
	}
	for i := 0; i < 1260*1260 && c.name == "GB18030"; i++ {
		visit(byte(0x81+i/12600), byte('0'+i/1260%10), byte(0x81+i/10%126), byte('0'+i%10))
	}
}

// Each digest comes from PostgreSQL 15. It is the SHA-256 of code || convert(code,
// encoding, 'UTF8') for the codes of eachCode that give one character, less
// those of BIG5 that give U+FFFD. An upgrade of x/text that moves a code fails here.
func TestTablesEqualPostgreSQL(t *testing.T) {
	digests := map[string]string{
		"BIG5": "3179d9cef7e0", "EUC_CN": "447caf9b8082", "EUC_JP": "2e6cbcdae9db",
		"EUC_KR": "f38347f61de6", "GB18030": "ca6d7699b4e8", "GBK": "e79fbb1ae73d",
		"ISO_8859_5": "ab5f719b3ccf", "ISO_8859_6": "769612e3344b", "ISO_8859_7": "91053dc32abe",
		"ISO_8859_8": "a6c7d36f0d03", "KOI8R": "9ac64aa3bc2c", "KOI8U": "f2983e808626",
		"LATIN1": "7e771a5434b0", "LATIN10": "6dea10d191b1", "LATIN2": "3126e40cbaf9",
		"LATIN3": "004cf55de9c7", "LATIN4": "4bece1da7963", "LATIN5": "c7f94997b49d",
		"LATIN6": "528a1d2dd20a", "LATIN7": "766b6ca10570", "LATIN8": "be0cca9c654e",
		"LATIN9": "eb9becc8c1cb", "SJIS": "228815f27b3c", "UHC": "31930c7a29e7",
		"WIN1250": "87f807f4d8e3", "WIN1251": "fd7a83cc5b8d", "WIN1252": "49847cee50e0",
		"WIN1253": "befae9d91915", "WIN1254": "3a7426e3c4a2", "WIN1255": "3e2b2f375a67",
		"WIN1256": "40c47be68a25", "WIN1257": "c5a277077183", "WIN1258": "19ea314f7c4e",
		"WIN866": "ab3fa559d000", "WIN874": "e9d12bfcb983",
	}
	for _, c := range charsets {
		if c.unit != 1 {
			continue
		}
		sum, d, dst := sha256.New(), c.newDecoder(), make([]byte, 32)
		eachCode(c, func(code ...byte) {
			written, read, _ := d.Transform(dst, code, true)
			if text := dst[:written]; read == len(code) && utf8.Valid(text) && utf8.RuneCount(text) == 1 {
				sum.Write(code)
				sum.Write(text)
			}
		})
		if got := hex.EncodeToString(sum.Sum(nil)[:6]); got != digests[c.name] {
			t.Errorf("%s: digest is %s, want %s", c.name, got, digests[c.name])
		}
	}
}

// An invalid sequence comes out as its first byte beyond ASCII, or as 0xFF if it has none.
func TestDecode(t *testing.T) {
	for _, c := range []struct{ encoding, in, want string }{
		{"UTF8", "a\xe9\xc0", "a\xe9\xc0"},
		{"SQL_ASCII", "a\xe9", "a\xe9"},
		{"LATIN1", "\x80\xff", "\u0080ÿ"},
		{"WIN1252", "0123456789\x80\x81\x00,", "0123456789€\x81\x00,"},
		{"SJIS", "\x95\x5c\xb1\x81\x60", "表ｱ～"},
		{"SJIS", "\x95,\x95\n\x95", "\x95,\x95\n\x95"}, // a stray lead byte takes nothing with it
		{"SJIS", "\xf0|,", "\xf0,"},                    // an undefined pair leaves no false delimiter
		{"EUC_JP", "\x8f\xb0\xa1\x8e\xb1\x8f\xb0|", "丂ｱ\x8f\xb0|"},
		{"EUC_KR", "\xb0\xa1\x81A", "가\x81A"},
		{"BIG5", "\xa4\x40\xa1\x5a", "一\xa1"},
		{"GB18030", "\x84\x31\xa4\x37\x94\x39\xfc\x36\x81\x30,", "\ufffd😀\x810,"},
		{"UTF16LE", "\x3d\xd8\x00\xde\xfd\xff", "😀\ufffd"},
		{"UTF16LE", "\x3d\xd8,\x00\x00\xde\x3d\xd8\x3d\xd8\x00\xdea", "\xd8,\xde\xd8😀\xff"},
		{"UTF16BE", "\x00a\xd8\x3d", "a\xd8"},
		{"UTF32BE", "\x00\x00\xff\xfd\x00\x00\xd8\x00\x00\x11\x00\x00\xff\xff\xff\xff\x00", "\ufffd\xd8\xff\xff\xff"},
		// An invalid byte must not make a character with another, nor with an escape.
		{"WIN874", "\xdb\x81", "\xdb\xff"},
		{"WIN874", "\"\xdb\"\x81", "\"\xdb\"\xff"},
		{"WIN874", "\xdb\\201", "\xff\\201"},
		{"WIN1252", "\\303\x81,\\303\\\x81", "\\303\xff,\\303\\\xff"},
		{"WIN1252", "\xe9\x81", "é\x81"},
		{"UTF16LE", "\x00\xdc\\\x00", "\xff\\"},
	} {
		wantText(t, decodeFrom(c.encoding, strings.NewReader(c.in)), c.want)
		wantText(t, decodeFrom(c.encoding, iotest.OneByteReader(strings.NewReader(c.in))), c.want)
	}
}

func TestDecodeAcrossBuffers(t *testing.T) {
	for encoding, word := range map[string]string{"WIN1252": "€", "SJIS": "ｱ表", "GB18030": "中😀",
		"UTF16LE": "é😀", "UTF16BE": "Ā😀", "UTF32LE": "😀", "UTF32BE": "😀"} {
		text := strings.Repeat(word, bufferSize) + strings.Repeat("some plain text, "+word, bufferSize/8)
		wantText(t, decodeFrom(encoding, strings.NewReader(encode(encoding, text))), text)
	}
}

func TestEncodingIsChosen(t *testing.T) {
	const bom = "\ufeff"
	for _, c := range []struct {
		config         Config
		encoding, text string
		want           string
	}{
		{Config{}, "UTF8", bom + bom + sample, bom + sample},
		{Config{}, "UTF8", bom, ""},
		{Config{}, "UTF8", "a\x00b\x00c\x00,more\n", "a\x00b\x00c\x00,more\n"},
		{Config{}, "UTF16LE", bom + sample, sample},
		{Config{}, "UTF16BE", bom + sample, sample},
		{Config{}, "UTF32LE", bom + sample, sample},
		{Config{}, "UTF32BE", bom + sample, sample},
		{Config{}, "UTF16LE", sample, sample},
		{Config{}, "UTF16BE", sample, sample},
		{Config{Encoding: "utf-16"}, "UTF16BE", bom + sample, sample},
		{Config{Encoding: "utf-16"}, "UTF16BE", "東京都\n", "東京都\n"},
		{Config{Encoding: "utf-32"}, "UTF32BE", sample, sample},
		{Config{Encoding: "sql_ascii"}, "SQL_ASCII", bom + sample, sample},
		{Config{Encoding: "gb18030"}, "GB18030", bom + sample, sample},
		{Config{Raw: true}, "UTF8", bom + sample, bom + sample},
		{Config{Raw: true}, "UTF8", utf16LE("a,b,c"), utf16LE("a,b,c")},
		{Config{Raw: true, Encoding: "latin1"}, "LATIN1", "ÿþa", "ÿþa"},
	} {
		for _, content := range []string{encode(c.encoding, c.text), gzipped(encode(c.encoding, c.text))} {
			f := carried(must(Inspect(writeFile(t, "a", content), c.config)))
			wantText(t, f.Encoding, c.encoding)
			wantText(t, must(readAll(f.Open())), c.want)
		}
	}
	for encoding, content := range map[string]string{
		"LATIN1": bom, "UTF8": utf16LE(bom), "UTF16BE": utf16LE(bom), "UTF16": utf16LE("東京"),
	} {
		_, err := load(content, Config{Encoding: encoding})
		wantFault(t, err, fault.BadOption, "option encoding")
	}
}

func TestLookupEncoding(t *testing.T) {
	for name, want := range map[string]string{
		"utf-8": "UTF8", "Unicode": "UTF8", "Windows-1252": "WIN1252", "ISO-8859-1": "LATIN1",
		"iso_8859_15": "LATIN9", "iso8859-5": "ISO_8859_5", "Shift_JIS": "SJIS", "euc-jp": "EUC_JP",
		"utf-16le": "UTF16LE",
	} {
		wantText(t, must(LookupEncoding(name)), want)
	}
	for name, mention := range map[string]string{
		"latn1": "meant LATIN1", "windwos-1251": "meant WIN1251", "ebcdic": "such as", "": "such as",
	} {
		_, err := LookupEncoding(name)
		wantFault(t, err, fault.BadOption, mention)
	}
	_, err := LookupEncoding("euc-tw")
	wantFault(t, err, fault.NotSupported, "EUC_TW")
}

func TestCanEncode(t *testing.T) {
	for _, c := range []struct{ encoding, can, cannot string }{
		{"UTF8", "a😀", ""},
		{"SQL_ASCII", "a😀", ""},
		{"EUC_TW", "a一", ""},
		{"LATIN1", "aé\u0081", "€\ufffd😀"},
		{"WIN1252", "€", "\u0081\ufffd"},
		{"EUC_JP", "表ｱ丂髙¦", "가€"},
		{"EUC_KR", "가", "똠"},
	} {
		for _, r := range c.can + c.cannot {
			if got := CanEncode(c.encoding, r); got != strings.ContainsRune(c.can, r) {
				t.Errorf("CanEncode(%s, %q) is %v", c.encoding, r, got)
			}
		}
	}
}

func TestSpellingsAreUnique(t *testing.T) {
	var seen []string
	for _, c := range charsets {
		for _, spelling := range c.spellings() {
			if slices.Contains(seen, spelling) || fold(spelling) != spelling {
				t.Errorf("%s cannot be found as %q", c.name, spelling)
			}
			seen = append(seen, spelling)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	for encoding, word := range map[string]string{
		"WIN1252": "Zoë", "WIN1251": "Иванов", "SJIS": "山田太郎", "UTF16LE": "Zoë",
	} {
		data := encode(encoding, strings.Repeat("10442,2024-03-01 12:00:00,"+word+",149.90,shipped\n", 100_000))
		b.Run(encoding, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				must(io.Copy(io.Discard, must(decoded(io.NopCloser(strings.NewReader(data)), encoding))))
			}
		})
	}
}
