package normalize

import (
	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// Constant returns the text to send for a value of option constants. The file's options do not apply to it,
// except for zone, which is as Rules.TimeZone. Like any value, it is refused if the server would have to guess.
func Constant(t pgtype.Type, value, zone string) (string, *fault.Error) {
	b := batch.Batch{
		Data:   []byte(value),
		Fields: []batch.Field{{Len: uint32(len(value)), Kind: batch.Quoted}},
		Rows:   []batch.Row{{Count: 1}},
		Clean:  true,
	}
	New(Rules{TimeZone: zone}, []batch.Column{{Type: t}}).Apply(&b)
	if b.Fault != nil {
		return value, b.Fault
	}
	return string(b.Value(b.Fields[0])), nil
}
