package source

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// FuzzOpen checks that any content gives text or a fault, and that a replay gives the same.
func FuzzOpen(f *testing.F) {
	for _, data := range compressedSamples() {
		f.Add(data)
	}
	f.Add(utf16LE(sample))
	f.Fuzz(func(t *testing.T, data string) {
		file, err := inspectStream(strings.NewReader(data), Config{})
		defer func() { check(file.Close()) }()
		read := func(r io.ReadCloser, err error) (string, error) {
			if err != nil {
				return "", err
			}
			defer func() { check(r.Close()) }()
			return readAll(io.NopCloser(io.LimitReader(r, 1<<20)), nil)
		}
		if err == nil {
			first, _ := read(file.Open())
			var second string
			second, err = read(file.OpenLast())
			wantText(t, second, first)
		}
		if err != nil && asFault(err) == nil {
			t.Errorf("got %#v", err)
		}
	})
}

// FuzzDecode checks that the output is the same wherever the reads end, and that no character is made
// from invalid bytes when quotes are removed.
func FuzzDecode(f *testing.F) {
	for i := range charsets {
		f.Add(uint8(i), "a,\x81\x30\x81\x30\n\x8f\xb0\xa1\"\x3d\xd8\x00\xde\x95\n")
	}
	f.Fuzz(func(t *testing.T, which uint8, data string) {
		c := charsets[int(which)%len(charsets)]
		if !c.supported() || c.verbatim {
			return
		}
		text := decodeFrom(c.name, strings.NewReader(data))
		wantText(t, decodeFrom(c.name, iotest.OneByteReader(strings.NewReader(data))), text)
		unquoted := strings.Replace(text, `"`, "", 2)
		if strings.Count(string([]rune(unquoted)), "\ufffd") != strings.Count(string([]rune(text)), "\ufffd") {
			t.Errorf("%s gave %q", c.name, text)
		}
		for _, s := range []string{"\n", ",", `"`} {
			if c.unit == 1 && strings.Count(text, s) != strings.Count(data, s) {
				t.Errorf("%s lost or made %q in %q", c.name, s, text)
			}
		}
	})
}
