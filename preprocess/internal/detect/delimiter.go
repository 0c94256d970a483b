package detect

import (
	"bytes"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
)

// delimiters are those that are detected. Any other must be given.
var delimiters = []string{",", ";", "\t", "|", hiveDelimiter}

// hiveDelimiter is a control character that no text holds.
const hiveDelimiter = "\x01"

// evidence ranks a delimiter. Earlier entries outweigh later ones.
type evidence [6]int

// chooseDelimiter returns the delimiter with the best evidence. unnamed says that the file's name gives no format.
func (d *detector) chooseDelimiter(dialect delimited.Dialect, unnamed bool) (string, error) {
	usual := dialect.Delimiter
	if unnamed {
		usual = "\t"
	}
	var best evidence
	var winners []string
	for _, delimiter := range delimiters {
		if delimiter != usual && !bytes.Contains(d.sample, []byte(delimiter)) {
			continue
		}
		dialect.Delimiter = delimiter
		t := d.try(dialect)
		// Else one bad record could hand a tie to the wrong delimiter. A rival that misreads the first line is no equal.
		if len(t.records) > 0 && len(t.records[0].fields) == t.width {
			t = d.sound(t)
		}
		if t.failed {
			t = d.retry(t)
		}
		if t.width < 2 && delimiter != usual && d.namesFound(&t) < 2 {
			continue
		}
		e := d.weigh(&t)
		if unnamed && t.width == 1 && e[0] == 0 {
			e[1] = 0 // any file fits one column, so that is no evidence
		}
		if order := slices.Compare(e[:], best[:]); order > 0 || winners == nil {
			best, winners = e, []string{delimiter}
		} else if order == 0 {
			winners = append(winners, delimiter)
		}
	}
	switch {
	case best[3] == 0 && slices.Contains(winners, usual):
		return usual, nil
	case len(winners) > 1:
		return "", unclearDelimiter(winners[0], winners[1])
	}
	dialect.Delimiter = winners[0]
	t := d.try(dialect)
	// Only a target's columns can overrule the name of a .tsv file.
	if dialect.Format == delimited.TSV && d.target == nil && winners[0] != usual {
		if !t.uniform() {
			return usual, nil
		}
		return "", unclearDelimiter(usual, winners[0])
	}
	return winners[0], d.doubtDelimiter(t, winners[0] == usual && !unnamed)
}

func unclearDelimiter(a, b string) error {
	return fault.New(fault.BadFormat, "cannot tell whether the delimiter is %q or %q", a, b).WithHint("Set option delimiter.")
}

// doubtDelimiter refuses a delimiter that may be part of a longer one, or of the values of a single column.
func (d *detector) doubtDelimiter(t trial, named bool) error {
	delimiter := t.dialect.Delimiter
	sound := d.sound(t)
	if flank := sound.flank(); flank != "" {
		return unclearDelimiter(delimiter, flank+delimiter+flank)
	}
	if named || d.target != nil || d.options.Fields != nil || len(t.records) < 2 || len(t.records[0].fields) > 1 {
		return nil
	}
	if heads, _ := d.vote(t.records[d.countTitles(t.records):]); heads > 0 {
		return nil
	}
	return fault.New(fault.BadFormat, "cannot tell whether the file has one column, or a title above fields separated by %q", delimiter).
		WithHint("Set option delimiter, which for one column may be any character that the file lacks.")
}

// flank returns the mark that stands on both sides of every delimiter, as in ~|~, if there is one.
func (t *trial) flank() string {
	if t.width < 2 || len(t.records) < 2 || !t.uniform() || t.records[0].fields[1] == "" {
		return ""
	}
	mark := t.records[0].fields[1][:1]
	if !strings.Contains("~^*#@!$%&:+=_", mark) {
		return ""
	}
	for _, r := range t.records {
		for i, field := range r.fields[1:] {
			if !strings.HasPrefix(field, mark) || !strings.HasSuffix(r.fields[i], mark) {
				return ""
			}
		}
	}
	return mark
}

// mayBeMisnamed reports whether a .tsv file has no tabs, though it may have several columns.
func (d *detector) mayBeMisnamed() bool {
	return d.options.Format == "" && (d.target == nil || len(d.target.fill) > 1) && !bytes.Contains(d.sample, []byte("\t"))
}

// retry reads the sample again without quotes, in case they and not the delimiter were at fault.
func (d *detector) retry(t trial) trial {
	plain := t.dialect
	plain.Quote = 0
	if again := d.try(plain); again.agree > t.agree {
		again.failed = true
		return again
	}
	return t
}

func (d *detector) namesFound(t *trial) int {
	if d.target == nil {
		return 0
	}
	_, matches := d.findHeader(t.records)
	return matches
}

func (d *detector) weigh(t *trial) (e evidence) {
	if d.target != nil {
		at, matches := d.findHeader(t.records)
		want := len(d.target.fill)
		if matches > 0 {
			want = len(t.records[at].fields)
		} else if d.options.Fields != nil {
			want = len(d.options.Fields)
		}
		e[0], e[1] = matches, score(t.width == want || d.options.TrailingDelimiter && t.width == want+1)
		if matches == 0 && d.options.Fields == nil && t.width == want {
			e[4] = score(d.typesMostlyFit(t.records[min(1, len(t.records)-1):]))
		}
	}
	if t.width > 1 && 2*t.agree > len(t.records) {
		e[3] = 100 * t.agree / len(t.records)
	} else if len(t.records) > 1 && !slices.ContainsFunc(t.records, func(r record) bool { return len(r.fields) == 1 }) {
		e[3] = 1 // ragged, but in every record
	}
	// One column reads cleanly just because its quotes are data.
	e[2] = score(!t.failed && e[3] > 0)
	// A tab is hardly ever data in every record. A mark that the options give to numbers is.
	if delimiter := t.dialect.Delimiter; e[3] > 0 {
		e[5] = score(delimiter == "\t") + 2*score(delimiter == hiveDelimiter)
		e[5] -= score(delimiter == d.options.Decimal || delimiter == d.options.Thousands)
	}
	return e
}

func score(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// typesFit reports whether records could fill the target by position.
func (t *Target) typesFit(records []record) bool {
	for _, r := range records {
		for i, field := range r.fields[:min(len(r.fields), len(t.fill))] {
			if !isBlank(field) && !infer.Fits(t.columns[t.fill[i]].Type, []byte(field)) {
				return false
			}
		}
	}
	return true
}
