package batch

import (
	"bytes"
	"unicode/utf8"
)

// IsClean reports whether text is UTF-8 without NUL. See Batch.Clean.
func IsClean(text []byte) bool { return utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 }
