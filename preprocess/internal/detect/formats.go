package detect

import (
	"encoding/json"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format"
	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
	"github.com/pgchute/pgchute/preprocess/internal/format/jsonread"
	"github.com/pgchute/pgchute/preprocess/internal/format/parquet"
)

// kinds lists the formats other than delimited text and JSON, which this package has to work out from their records.
var kinds = []format.Kind{parquet.Kind}

func kindNamed(name string) (kind format.Kind, found bool) {
	at := slices.IndexFunc(kinds, func(k format.Kind) bool { return k.Name == name })
	if at < 0 {
		return kind, false
	}
	return kinds[at], true
}

// Format returns the way in which the file is written, or nil if detection failed before it chose one.
func (l *Layout) Format() format.Format {
	switch {
	case l.Declared != nil:
		return l.Declared.Format
	case l.Dialect != nil:
		return delimited.File{
			Dialect: l.Dialect, Shape: l.Shape, Header: l.Header, Titles: l.Titles, BelowHeader: l.BelowHeader,
		}
	case l.JSON != nil:
		return jsonread.File{Config: l.JSON}
	}
	return nil
}

// NamesFields reports whether the file gives its fields names, in a header or in each record.
func (l *Layout) NamesFields() bool { return l.Header || l.Format().Traits().Keyed }

// Declared is the format of a file that is of one of kinds.
type Declared struct {
	Kind   string          `json:"kind"`
	Format format.Declared `json:"format"`
}

// UnmarshalJSON lets the kind say what to decode its format into.
func (d *Declared) UnmarshalJSON(data []byte) error {
	var stored struct {
		Kind   string          `json:"kind"`
		Format json.RawMessage `json:"format"`
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	kind, found := kindNamed(stored.Kind)
	if !found {
		return fault.New(fault.NotSupported, "the plan has format %q, which this pgchute does not read", stored.Kind)
	}
	d.Kind, d.Format = kind.Name, kind.New()
	return json.Unmarshal(stored.Format, d.Format)
}
