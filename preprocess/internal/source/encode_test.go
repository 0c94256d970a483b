package source

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

// masked has badByte for each invalid byte.
func masked(text string) string {
	var out []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			out = append(out, badByte)
		} else {
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	return string(out)
}

func TestEncoderUndoesDecoding(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, c := range charsets {
		if !c.supported() || c.verbatim {
			continue
		}
		noise := make([]byte, 100_000)
		for i := range noise {
			noise[i] = byte(r.Uint32())
		}
		eachCode(c, func(code ...byte) { noise = append(append(noise, '\n'), code...) })
		text := decodeFrom(c.name, bytes.NewReader(noise))
		got := decodeFrom(c.name, bytes.NewReader(Encoder(c.name)(nil, []byte(text))))
		if masked(got) != masked(text) {
			t.Errorf("%s: the text changed", c.name)
		}
	}
}

func TestEncoderKeepsAnUndefinedByte(t *testing.T) {
	const content = "caf\xe9 \x81"
	text := decodeFrom("WIN1252", strings.NewReader(content))
	wantText(t, string(Encoder("WIN1252")(nil, []byte(text))), content)
}
