package delimited

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

const roomy = 64 << 20

var (
	plainCSV  = Dialect{Format: CSV, Delimiter: ",", Quote: '"', MaxRecord: roomy}
	plainText = Dialect{Format: Text, Delimiter: "\t", Escape: '\\', Null: `\N`, MaxRecord: roomy}
	mysql     = Dialect{Format: MySQL, Delimiter: ",", Quote: '"', Escape: '\\', Null: `\N`, MaxRecord: roomy}

	unquoted   = plainCSV.with(func(d *Dialect) { d.Quote = 0 })
	escaped    = plainCSV.with(func(d *Dialect) { d.Escape = '\\' })
	doubleBar  = plainCSV.with(func(d *Dialect) { d.Delimiter = "||" })
	commented  = plainCSV.with(func(d *Dialect) { d.Comment = "#" })
	padded     = plainCSV.with(func(d *Dialect) { d.Padded = true })
	nullWord   = plainCSV.with(func(d *Dialect) { d.Null = "N" })
	dropTail   = plainCSV.with(func(d *Dialect) { d.DropTail = true })
	strictCSV  = plainCSV.with(func(d *Dialect) { d.Strict, d.LineEnd = true, "\n" })
	strictText = plainText.with(func(d *Dialect) { d.Strict, d.LineEnd = true, "\n" })
	oldCSV     = strictCSV.with(func(d *Dialect) { d.OldMarker = true })
	oldText    = strictText.with(func(d *Dialect) { d.OldMarker = true })
)

func (d Dialect) with(change func(*Dialect)) Dialect {
	change(&d)
	return d
}

func shapeOf(width int) *Shape { return &Shape{Names: make([]string, width)} }

// reading is all that a Reader made of its input.
type reading struct {
	rows    []string // as showRow spells them
	rejects []string // likewise, with the raw record as the only value
	skipped int64
	err     error
}

const null = "∅"

func showRow(line int64, values ...string) string {
	return fmt.Sprintf("%d:%s", line, strings.Join(values, "¦"))
}

func read(input string, line int64, d Dialect, shape *Shape) reading {
	return drain(NewReader(strings.NewReader(input), line, d, shape))
}

func readTolerantly(input string, line int64, d Dialect, shape *Shape) reading {
	reused.Tolerant = true
	defer func() { reused.Tolerant = false }()
	return read(input, line, d, shape)
}

// reused spares each reading a new buffer, and leaves stale bytes for it to trip over.
var reused batch.Batch

func drain(r *Reader) (got reading) {
	for b := &reused; ; {
		if err := r.Read(b); err != nil {
			if !errors.Is(err, io.EOF) {
				got.err = err
			}
			return got
		}
		for i, row := range b.Rows {
			values := make([]string, row.Count)
			for j, f := range b.FieldsOf(i) {
				if values[j] = string(b.Value(f)); f.Kind == batch.Null {
					values[j] = null
				}
			}
			got.rows = append(got.rows, showRow(b.LineAt(row.Start), values...))
		}
		for _, reject := range b.Rejects {
			got.rejects = append(got.rejects, showRow(reject.Err.Line, string(b.Data[reject.Start:reject.End])))
		}
		if got.skipped += b.Skipped; b.Fault != nil {
			got.err = b.Fault
			return got
		}
	}
}
