package source

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestEncoderUndoesDecoding(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, c := range charsets {
		if !c.supported() || c.verbatim {
			continue
		}
		decode := func(src []byte) []byte {
			dst := make([]byte, maxGrowth*len(src)+wordSlack)
			written, _ := c.decodeFunc()(dst, src)
			return dst[:written]
		}
		noise := make([]byte, 100_000)
		for i := range noise {
			noise[i] = byte(r.Uint32())
		}
		text := decode(noise)
		if got := decode(Encoder(c.name)(nil, text)); !bytes.Equal(got, text) {
			t.Errorf("%s: the text changed", c.name)
		}
	}
}
