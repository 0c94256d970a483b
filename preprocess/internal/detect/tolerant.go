package detect

import (
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
)

// This file keeps a few bad records from swaying how delimited text is read,
// when the load will set them aside. Otherwise its functions change nothing.

// few reports whether so many records of all can be put down to damage, rather than to a wrong dialect.
func (d *detector) few(bad, all int) bool {
	return d.options.Tolerant && all > 2 && bad <= max(1, all/5)
}

// misfits reports whether the load would refuse r among records of the given width.
func (d *detector) misfits(r record, width int) bool {
	return len(r.fields) > width && !d.options.DropsExtraFields() || len(r.fields) < width && d.options.ShortRows != "null"
}

// faults returns the lines on which the bad records of t start.
func (d *detector) faults(t trial) (lines []int) {
	for _, u := range t.bad {
		lines = append(lines, u.line)
	}
	for _, r := range t.records {
		if d.misfits(r, t.width) {
			lines = append(lines, r.line)
		}
	}
	return lines
}

// without returns t without the records that start on lines, if they are few.
func (d *detector) without(t trial, lines []int) trial {
	if !d.few(len(lines), len(t.records)+len(t.bad)) {
		return t
	}
	records := slices.DeleteFunc(slices.Clone(t.records), func(r record) bool { return slices.Contains(lines, r.line) })
	bad := slices.DeleteFunc(slices.Clone(t.bad), func(u unreadable) bool { return slices.Contains(lines, u.line) })
	return newTrial(t.dialect, records, bad, t.stopped)
}

// sound returns t without its bad records, if they are few.
func (d *detector) sound(t trial) trial { return d.without(t, d.faults(t)) }

func (d *detector) soundRecords(records []record) []record {
	return d.sound(newTrial(*d.layout.Dialect, records, nil, false)).records
}

// withoutSharedFaults drops the records that are bad in both readings, as those favour neither.
func (d *detector) withoutSharedFaults(a, b trial) (trial, trial) {
	other := d.faults(b)
	shared := slices.DeleteFunc(d.faults(a), func(line int) bool { return !slices.Contains(other, line) })
	return d.without(a, shared), d.without(b, shared)
}

func (d *detector) typesMostlyFit(records []record) bool {
	misfits := 0
	for i := range records {
		if misfits += score(!d.target.typesFit(records[i : i+1])); misfits > 0 && !d.few(misfits, len(records)) {
			return false
		}
	}
	return true
}

// fromFirstRow passes over leading records that name no column, and that will be rejected for their width.
func (d *detector) fromFirstRow(records []record) []record {
	width, _ := commonWidth(records)
	for d.options.Tolerant && d.misfits(records[0], width) && d.target.countNames(records[0].fields) == 0 {
		records = records[1:]
	}
	return records
}

// lineEnd returns the line end that COPY's rules demand: the first record's, or the commonest if that may be a bad one.
func (d *detector) lineEnd(records []record) string {
	best, counts := records[0].lineEnd, map[string]int{}
	for _, r := range records {
		if counts[r.lineEnd]++; d.options.Tolerant && r.lineEnd != "" && counts[r.lineEnd] > counts[best] {
			best = r.lineEnd
		}
	}
	return best
}

// doubtUnreadable refuses a bad record that is, or may be, the header or a title.
// To reject the header would fill columns by position. header is its index in records, or noHeader.
func (d *detector) doubtUnreadable(bad []unreadable, records []record, header int) error {
	o, dialect := d.options, d.layout.Dialect
	told := o.Header != nil && *o.Header
	if !told && (o.Header != nil || dialect.Strict || dialect.Format == delimited.Text) {
		return nil
	}
	for _, u := range bad {
		if len(records) > 0 && u.line > records[max(header, 0)].line {
			break
		}
		fields := strings.Split(strings.ReplaceAll(u.raw, string(rune(dialect.Quote)), ""), dialect.Delimiter)
		if told || header != noHeader || d.target == nil || d.target.countNames(fields) > 0 ||
			o.Fields == nil && d.looksLikeHeader(record{fields: fields}, records) {
			u.err.Hint = strings.TrimSpace(u.err.Hint + " The line cannot be set aside, as it may be the header. If there is none, set option header to false.")
			return u.err
		}
	}
	return nil
}
