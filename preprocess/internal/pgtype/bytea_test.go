package pgtype

import (
	"bytes"
	"encoding/hex"
	"testing"
)

func TestByteaEscapeFormat(t *testing.T) {
	checkFields(t, encodeBytea, map[string]string{"": "", " a": "2061", `\\x`: "5c78", `\000\3771`: "00ff31"})
	checkDeclined(t, encodeBytea, `\`, `\X00`, `\400`, `\08`, `\12`, `\n`, "é")
}

func FuzzByteaHex(f *testing.F) {
	const digits = "0123456789abcdefABCDEF"
	for n := range len(digits) + 1 {
		f.Add(digits[:n])
	}
	for c := range 256 {
		f.Add(string([]byte{'1', byte(c)}))
		f.Add(string([]byte{byte(c)}) + "1234567")
	}
	f.Fuzz(func(t *testing.T, src string) {
		want, err := hex.DecodeString(src)
		if got, ok := encode(t, encodeBytea, `\x`+src); ok != (err == nil) || ok && !bytes.Equal(got, want) {
			t.Errorf("%q: got %x, %t; want %x, %v", src, got, ok, want, err)
		}
	})
}
