package normalize

import (
	"fmt"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// checkText makes sure that every field in use is UTF-8 without NUL.
func (n *Normalizer) checkText(b *batch.Batch) {
	for i := range b.Rows {
		fields := b.FieldsOf(i)
		for j := range n.columns {
			c := &n.columns[j]
			f := &fields[c.Field]
			if f.Kind == batch.Null {
				continue
			}
			value := b.Value(*f)
			if batch.IsClean(value) {
				continue
			}
			var err *fault.Error
			if n.rules.ReplaceBad {
				err = adopt(b, f, appendReplaced(b.Data, value))
			} else {
				err = n.badText(value)
			}
			if err != nil {
				if !b.Refuse(i, err.InColumn(c.Name, value)) {
					return
				}
				break
			}
		}
	}
}

func appendReplaced(dst, value []byte) []byte {
	for len(value) > 0 {
		r, size := utf8.DecodeRune(value)
		if r == 0 {
			r = utf8.RuneError
		}
		dst, value = utf8.AppendRune(dst, r), value[size:]
	}
	return dst
}

// replaceHint ends every hint about bytes that are not text.
const replaceHint = "To store U+FFFD instead, set option bad_bytes to replace."

func (n *Normalizer) badText(value []byte) *fault.Error {
	if utf8.Valid(value) {
		return fault.New(fault.BadCharacter, "value holds a NUL character, which PostgreSQL cannot store").
			WithHint("If the file is UTF-16, say so with option encoding. " + replaceHint)
	}
	first, encoding := firstInvalid(value), n.rules.Encoding
	if encoding == "" || encoding == "UTF8" {
		return fault.New(fault.BadCharacter, "invalid UTF-8 at byte 0x%02x", first).
			WithHint("Name the file's encoding with option encoding. " + replaceHint)
	}
	err := fault.New(fault.BadCharacter, "value holds bytes that are not valid in encoding %s", encoding)
	if first != 0xFF { // which the decoder also writes where it cannot keep the file's own byte
		err.Message += fmt.Sprintf(", at byte 0x%02x", first)
	}
	return err.WithHint("Check option encoding. " + replaceHint)
}

// firstInvalid returns the first byte of value that starts no character. There must be one.
func firstInvalid(value []byte) byte {
	for {
		r, size := utf8.DecodeRune(value)
		if r == utf8.RuneError && size <= 1 {
			return value[0]
		}
		value = value[size:]
	}
}

// checkStorable makes sure that the database's encoding has every character.
func (n *Normalizer) checkStorable(b *batch.Batch) {
	for i := range b.Rows {
		fields := b.FieldsOf(i)
		for j := range n.columns {
			c := &n.columns[j]
			f := fields[c.Field]
			if f.Kind == batch.Null {
				continue
			}
			if r, found := n.firstUnstorable(b.Value(f)); found {
				err := fault.New(fault.Untranslatable, "character %#U has no equivalent in the database's encoding %s", r, n.rules.Database).
					WithHint("Load the file into a UTF8 database, or check option encoding if the character is not what the file means.")
				if !b.Refuse(i, err.InColumn(c.Name, b.Value(f))) {
					return
				}
				break
			}
		}
	}
}

func (n *Normalizer) firstUnstorable(value []byte) (rune, bool) {
	for i := 0; i < len(value); {
		if value[i] < utf8.RuneSelf {
			i++
			continue
		}
		r, size := utf8.DecodeRune(value[i:])
		if !n.rules.Storable(r) {
			return r, true
		}
		i += size
	}
	return 0, false
}
