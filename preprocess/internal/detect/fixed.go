package detect

import "github.com/pgchute/pgchute/preprocess/internal/format/delimited"

// settleFixed adopts a dialect of fixed widths, once the sample has shown whether its lines are trimmed.
func (d *detector) settleFixed(dialect delimited.Dialect) error {
	widths := dialect.Widths.Splitter()
	if !dialect.Trimmed && widths.LooksTrimmed(d.sample) {
		dialect.Trimmed = true
		d.notice("some lines are shorter than option widths adds up to, and are read as if spaces followed; " +
			"to do so without this notice, set option short_rows to null")
	}
	dialect.Full = !dialect.Trimmed && widths.LooksFull(d.sample)
	dialect.CommonLength = widths.CommonLength(d.sample)
	return d.settle(dialect)
}
