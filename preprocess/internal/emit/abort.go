package emit

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// Abort ends the data with rows that make any COPY fail, and that carry the cause where the columns allow.
func (s *Stream) Abort(cause error) error {
	if err := s.start(); err != nil {
		return err
	}
	e := fault.From(cause)
	message := Storable("pgchute: "+e.Error(), "UTF8")
	if e.Hint != "" {
		message += ". " + e.Hint
	}
	// Only 100 bytes of this are shown, so the cause comes before the place.
	brief := "pgchute: " + e.Message
	if e.Line > 0 {
		brief = fmt.Sprintf("pgchute: line %d: %s", e.Line, e.Message)
	}
	if e.File != "" {
		brief += " (" + filepath.Base(e.File) + ")"
	}
	rows := copyout.AppendTextAbort(nil, s.columns, message, Storable(brief, "UTF8"))
	if s.Binary {
		rows = copyout.AppendBinaryAbort(nil, s.columns, message)
	}
	_, err := s.Out.Write(rows)
	return err
}

// Refusal returns rows that fail the query, and that get the server to repeat the cause to its client.
func (s *Scan) Refusal(cause error) []byte {
	e := fault.From(cause)
	// The server may show only 100 bytes, so the directory comes last.
	message := "pgchute: "
	if e.Line > 0 {
		message += fmt.Sprintf("line %d of ", e.Line)
	}
	if e.File == "" {
		message += e.Message
	} else {
		place := fault.Error{File: e.File, Column: e.Column, Value: e.Value}
		message += fmt.Sprintf("%s: %s (%s)", filepath.Base(e.File), e.Message, strings.TrimSuffix(place.Error(), ": "))
	}
	if e.Hint != "" {
		message += ". " + e.Hint
	}
	return copyout.AppendScanAbort(nil, s.columns(), s.storable(message))
}

// Storable returns text with what a database in the given encoding cannot hold spelled like <U+20AC>.
func Storable(text, encoding string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if encoding == "UTF8" || encoding == "SQL_ASCII" {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if r < 128 || source.CanEncode(encoding, r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "<%U>", r)
		}
	}
	return out.String()
}
