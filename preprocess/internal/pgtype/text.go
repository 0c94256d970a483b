package pgtype

import "encoding/binary"

// encodeText serves every type whose binary form is its text: text, varchar,
// bpchar, citext, json and enums. The server checks length, syntax and label,
// and pads or trims, with the code that it uses for text input.
func encodeText(dst, src []byte) ([]byte, bool) {
	if len(src) <= 32 && cap(src) >= 32 && cap(dst)-len(dst) >= 36 {
		// Two moves of a fixed size cost less than a call to memmove.
		in, out := src[:32], dst[len(dst):len(dst)+36]
		binary.BigEndian.PutUint32(out, uint32(len(src)))
		*(*[16]byte)(out[4:]) = [16]byte(in)
		*(*[16]byte)(out[20:]) = [16]byte(in[16:])
		return dst[:len(dst)+4+len(src)], true
	}
	if len(src) > maxField {
		return dst, false
	}
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(src))), src...), true
}
