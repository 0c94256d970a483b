package detect

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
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
		for len(d.sample) < sampleMost && batch.CountLines(d.sample, false) < sampleLines {
			more := make([]byte, max(sampleBytes, len(d.sample)))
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

// readRecords returns the first records of src, and the error that cut them short, if any.
// It reads on past the first batch only until it has a few.
func readRecords(src io.Reader, dialect delimited.Dialect, firstLine int) (records []record, err error) {
	reader := delimited.NewReader(src, int64(firstLine), dialect, nil)
	var b batch.Batch
	for len(records) < 2 {
		if err := reader.Read(&b); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return records, err
		}
		for i, row := range b.Rows {
			r := record{line: int(b.LineAt(row.Start)) - firstLine, lineEnd: reader.LineEnd(&b, i)}
			r.nextLine = int(b.LineAt(row.End)) - firstLine + 1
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
				return records, nil
			}
		}
		if b.Fault != nil {
			return records, b.Fault
		}
	}
	return records, nil
}

// trial is the sample as read by one dialect.
type trial struct {
	dialect delimited.Dialect
	records []record
	failed  bool
	width   int // the commonest number of fields
	agree   int // how many records have it
}

func (d *detector) try(dialect delimited.Dialect) trial {
	t := trial{dialect: dialect}
	dialect.DropTail = dialect.DropTail || !d.complete
	records, err := readRecords(bytes.NewReader(d.sample), dialect, 1)
	t.records, t.failed = records, err != nil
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
