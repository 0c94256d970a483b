package detect

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
)

// How much of a file the dialect and header are judged by.
const (
	sampleBytes   = 64 << 10
	sampleMost    = 4 << 20 // for a file of very long lines
	sampleLines   = 4
	sampleRecords = 200
)

// look calls use with the file's content after the preamble.
func (d *detector) look(use func(io.Reader) error) error {
	file, err := d.file.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	body, _, err := Body(file, d.layout.Preamble, d.options)
	if err != nil {
		return err
	}
	return use(body)
}

func (d *detector) readSample() error {
	return d.look(func(body io.Reader) error {
		d.sample = nil
		d.trials = map[delimited.Dialect]trial{}
		for len(d.sample) < sampleMost && batch.CountLines(d.sample, false) < sampleLines {
			more := make([]byte, d.nextSampleSize())
			n, err := batch.ReadFull(body, more)
			d.sample = append(d.sample, more[:n]...)
			if d.complete = errors.Is(err, io.EOF); d.complete {
				break
			} else if err != nil {
				return err
			}
		}
		return nil
	})
}

// nextSampleSize returns how much to add to the sample. For a small plain file, that is just enough to see its end.
func (d *detector) nextSampleSize() int {
	f := d.file
	if len(d.sample) == 0 && f.Splittable() && f.Encoding == "UTF8" {
		return int(min(f.Size+1, sampleBytes))
	}
	return max(sampleBytes, len(d.sample))
}

// record is a copy of one non-blank record.
type record struct {
	fields []string
	quoted int // how many of them were
	// In lines from the start of the sample, counted from 0.
	line, nextLine int
	lineEnd        string
}

// filled counts the fields that are not blank.
func (r record) filled() (n int) {
	for _, field := range r.fields {
		if !isBlank(field) {
			n++
		}
	}
	return n
}

func isBlank(field string) bool { return strings.TrimSpace(field) == "" }

// unreadable is a record whose fields could not be told apart, which only a tolerant reading passes over.
type unreadable struct {
	line int // as in record
	raw  string
	err  *fault.Error
}

// readRecords returns the first records of src, and the error that cut them short, if any.
// It reads on past the first batch only until it has a few.
func (d *detector) readRecords(src io.Reader, dialect delimited.Dialect, firstLine int) (records []record, bad []unreadable, err error) {
	reader := delimited.NewReader(src, int64(firstLine), dialect, nil)
	b := &d.batch
	b.Tolerant = d.options.Tolerant
	for len(records) < 2 && len(bad) < sampleRecords {
		if err := reader.Read(b); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return records, bad, err
		}
		for _, r := range b.Rejects {
			bad = append(bad, unreadable{int(r.Err.Line) - firstLine, string(b.Data[r.Start:r.End]), r.Err})
		}
		for i, row := range b.Rows {
			r := record{line: int(b.LineAt(row.Start)) - firstLine, lineEnd: reader.LineEnd(b, i)}
			r.nextLine = int(b.LineAt(row.End)) - firstLine + 1
			r.fields = make([]string, 0, row.Count)
			for _, f := range b.FieldsOf(i) {
				r.fields = append(r.fields, string(b.Value(f)))
				if f.Kind == batch.Quoted {
					r.quoted++
				}
			}
			if r.filled() > 0 || dialect.Strict || dialect.Format == delimited.Text && len(r.fields) > 1 {
				records = append(records, r)
			}
			if len(records) == sampleRecords {
				return records, slices.DeleteFunc(bad, func(u unreadable) bool { return u.line > r.line }), nil
			}
		}
		if b.Fault != nil {
			return records, bad, b.Fault
		}
	}
	return records, bad, nil
}

// trial is the sample as read by one dialect.
type trial struct {
	dialect delimited.Dialect
	records []record
	bad     []unreadable
	stopped bool // by an error
	failed  bool // it stopped, or has bad records
	width   int  // the commonest number of fields
	agree   int  // how many records have it
}

// try reads the sample in a dialect. The trial's records are shared, and must not be changed.
func (d *detector) try(dialect delimited.Dialect) trial {
	if t, known := d.trials[dialect]; known {
		return t
	}
	cut := dialect
	cut.DropTail = cut.DropTail || !d.complete
	records, bad, err := d.readRecords(bytes.NewReader(d.sample), cut, 1)
	d.trials[dialect] = newTrial(dialect, records, bad, err != nil)
	return d.trials[dialect]
}

func newTrial(dialect delimited.Dialect, records []record, bad []unreadable, stopped bool) trial {
	t := trial{dialect: dialect, records: records, bad: bad, stopped: stopped, failed: stopped || len(bad) > 0}
	t.width, t.agree = commonWidth(records)
	return t
}

// uniform reports whether all records could be read and are equally wide.
func (t *trial) uniform() bool { return !t.failed && t.agree == len(t.records) }

func (t *trial) quotedRecords() (n int) {
	for _, r := range t.records {
		n += min(r.quoted, 1)
	}
	return n
}

// commonWidth returns the commonest number of fields, the larger in a tie, and how many records have it.
func commonWidth(records []record) (width, agree int) {
	counts := map[int]int{}
	for _, r := range records {
		n := len(r.fields)
		if counts[n]++; counts[n] > agree || counts[n] == agree && n > width {
			width, agree = n, counts[n]
		}
	}
	return width, agree
}
