package normalize

import (
	"bytes"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// This file is for the values whose type the file declares. They are spelled by the reader, and not by the author.

// NeedsText reports whether a rule must see the text of a column's values, even if the file stores them typed.
func (r Rules) NeedsText(c batch.Column) bool {
	r = r.For(c.Name)
	return len(r.NullIf) > 0 || slices.Contains(r.ForceNotNull, c.Name)
}

// IsTyped reports whether a file stores the column's values as something other than text.
func IsTyped(c batch.Column) bool {
	return c.Declared != "" && !strings.HasPrefix(c.Declared, "text") && !strings.HasPrefix(c.Declared, "bytea")
}

// forTyped returns r without the options on spelling. A number may still be a date, by option date_format or epoch.
func (r Rules) forTyped(c batch.Column) Rules {
	r.Decimal, r.Thousands, r.Currency = "", "", nil
	if strings.HasPrefix(c.Declared, "date") || strings.HasPrefix(c.Declared, "time") {
		r.DateFormat = nil
	}
	return r
}

// checkWholeDay refuses a timestamp for a date column, unless the server would drop nothing but midnight.
func checkWholeDay(value []byte) *fault.Error {
	if _, clock, _ := bytes.Cut(value, []byte{' '}); !bytes.ContainsAny(clock, "123456789") {
		return nil
	}
	return fault.New(fault.BadDatetime, "the timestamp has a time of day, which a date cannot hold").
		WithHint("Load it into a timestamp column, or cut it with compute.")
}
