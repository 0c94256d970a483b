package copyout

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// A program's stderr never reaches the SQL client, and psql's \copy commits
// before it looks at the exit status. So a failed stream ends with rows that no
// table accepts, built so that the server's refusal repeats our message.

// tooManyFields is one more than a table can have.
const tooManyFields = 1601

// echoingTypes repeat in full any text that they cannot read.
var echoingTypes = []string{
	"bool", "int2", "int4", "int8", "float4", "float8", "numeric", "uuid", "inet", "cidr",
	"date", "time", "timestamp", "timestamptz", "interval",
}

// AppendTextAbort appends rows that fail a text COPY. columns may be nil.
// The server shows message where a column can carry it, and else the first 100 bytes of brief.
func AppendTextAbort(dst []byte, columns []batch.Column, message, brief string) []byte {
	carrier := slices.IndexFunc(columns, func(c batch.Column) bool {
		return c.Type.Enum || slices.Contains(echoingTypes, c.Type.Name)
	})
	if carrier >= 0 {
		dst = append(dst, strings.Repeat("\\N\t", carrier)...)
		dst = AppendEscaped(dst, []byte(message))
		dst = append(dst, strings.Repeat("\t\\N", len(columns)-carrier-1)+"\n"...)
	}
	// ON_ERROR ignore swallows the row above, but not this one.
	dst = append(dst, strings.NewReplacer("\\", "/", "\n", " ", "\r", " ").Replace(brief)...)
	return append(dst, strings.Repeat("\t", tooManyFields)+"\n"...)
}

// AppendScanAbort appends rows that fail a scan of a foreign table, which
// converts only the columns that its query uses. The first row offers message
// to each of those, and lacks its last field so that no query can receive it.
// If no column repeats message, the server shows its first 100 bytes.
func AppendScanAbort(dst []byte, columns []batch.Column, message string) []byte {
	message = strings.NewReplacer("\\", "/", "\n", " ", "\r", " ", "\t", " ").Replace(message)
	if len(columns) > 1 {
		dst = append(dst, message...)
		for _, c := range columns[1 : len(columns)-1] {
			// These could fail for the length alone, and so hide a later column's fuller error.
			if c.Type.Name == "varchar" || c.Type.Name == "bpchar" {
				dst = append(dst, '\t')
			} else {
				dst = append(append(dst, '\t'), message...)
			}
		}
		dst = append(dst, '\n')
	}
	return AppendTextAbort(dst, nil, message, message)
}

// AppendBinaryAbort appends a row that fails a binary COPY. The server shows
// message if there is an enum, json or jsonb column to carry it.
func AppendBinaryAbort(dst []byte, columns []batch.Column, message string) []byte {
	carrier := slices.IndexFunc(columns, func(c batch.Column) bool {
		return c.Type.Enum || c.Type.Name == "json" || c.Type.Name == "jsonb"
	})
	if carrier >= 0 {
		t := columns[carrier].Type
		if !t.Enum {
			// A string that is never closed.
			message = `"` + strings.NewReplacer(`"`, `'`, `\`, `/`, "\n", " ", "\r", " ", "\t", " ").Replace(message)
		}
		dst = binary.BigEndian.AppendUint16(dst, uint16(len(columns)))
		for i := range columns {
			if i == carrier {
				dst, _ = pgtype.For(t, nil)(dst, []byte(message))
			} else {
				dst = binary.BigEndian.AppendUint32(dst, nullLength)
			}
		}
	}
	return binary.BigEndian.AppendUint16(dst, tooManyFields)
}
