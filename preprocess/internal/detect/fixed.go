package detect

import "github.com/pgchute/pgchute/preprocess/internal/format/delimited"

// settleFixed adopts a dialect of fixed widths, once the sample has shown whether its lines are trimmed.
func (d *detector) settleFixed(dialect delimited.Dialect) error {
	if !dialect.Trimmed && dialect.Widths.Splitter().LooksTrimmed(d.sample) {
		dialect.Trimmed = true
		d.notice("some lines are shorter than option widths adds up to, and are read as if spaces followed; " +
			"to do so without this notice, set option short_rows to null")
	}
	dialect.Full = !dialect.Trimmed && dialect.Widths.Splitter().LooksFull(d.sample)
	dialect.CommonLength = dialect.Widths.Splitter().CommonLength(d.sample)
	return d.settle(dialect)
}
