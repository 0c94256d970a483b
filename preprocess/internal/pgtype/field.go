package pgtype

import "encoding/binary"

// maxField is the most that the server can hold in one value.
const maxField = 1<<30 - 1

// appendField4 appends a field of four bytes. The compiler makes one capacity
// check and word-sized stores of this.
func appendField4(dst []byte, v uint32) []byte {
	return append(dst, 0, 0, 0, 4, byte(v>>24), byte(v>>16), byte(v>>8), byte(v))
}

// appendField8 appends a field of eight bytes.
func appendField8(dst []byte, v uint64) []byte {
	return append(dst, 0, 0, 0, 8,
		byte(v>>56), byte(v>>48), byte(v>>40), byte(v>>32), byte(v>>24), byte(v>>16), byte(v>>8), byte(v))
}

// openField appends a length word for closeField to fill in.
func openField(dst []byte) []byte { return append(dst, 0, 0, 0, 0) }

// closeField ends the field whose length word is at dst[start].
func closeField(dst []byte, start int) ([]byte, bool) {
	size := len(dst) - start - 4
	if size > maxField {
		return dst[:start], false
	}
	binary.BigEndian.PutUint32(dst[start:], uint32(size))
	return dst, true
}
