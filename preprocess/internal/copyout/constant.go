package copyout

import (
	"bytes"

	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// encodeOnce returns an encoder for a column whose value never changes. It repeats its first result.
func encodeOnce(encode pgtype.Encoder) pgtype.Encoder {
	var encoded []byte
	return func(dst, src []byte) ([]byte, bool) {
		if encoded != nil {
			return append(dst, encoded...), true
		}
		out, ok := encode(dst, src)
		if ok {
			encoded = bytes.Clone(out[len(dst):])
		}
		return out, ok
	}
}
