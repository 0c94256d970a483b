package preprocess

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// Scan writes files as the COPY text behind a foreign table. Unlike a Stream,
// it gives every column of the target, and plans a file only on reaching it.
// Call List first.
type Scan struct {
	Source  string
	Options Options
	Target  *Target
	// MatchHeader demands that each file's header has the columns' exact names, in order.
	MatchHeader bool
	// Part, from 1, selects a share of the rows if Parts is above 1.
	Part, Parts int
	// Spread is the result of Balance. All parts must have the same.
	Spread uint32

	files []listed
}

type listed struct {
	path string
	info fs.FileInfo
}

// List finds the files, and reads none.
func (s *Scan) List() error {
	paths, err := source.Expand([]string{s.Source})
	if err != nil {
		return err
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return inFile(path, err)
		}
		if !info.Mode().IsRegular() {
			return inFile(path, fault.New(fault.NotSupported, "a pipe or device cannot be attached, since each scan reads it again").
				WithHint("Save its content to a file, or load it."))
		}
		s.files = append(s.files, listed{path, info})
	}
	return nil
}

// Heading returns the columns' names as a line of COPY text.
func (s *Scan) Heading() []byte {
	var line []byte
	for _, c := range s.columns() {
		line = append(copyout.AppendEscaped(line, []byte(c.Name)), '\t')
	}
	return append(line[:max(len(line)-1, 0)], '\n')
}

// Write emits the part's rows. After an error, append Refusal.
func (s *Scan) Write(w io.Writer) error {
	e := emitter{out: w}
	for _, f := range s.files {
		if err := s.writeFile(&e, f); err != nil {
			return errors.Join(inFile(f.path, err), e.flush())
		}
	}
	return e.flush()
}

func (s *Scan) writeFile(e *emitter, f listed) error {
	p, err := s.plan(f)
	if err != nil {
		return err
	}
	defer p.Close()
	columns, supplied := s.columns(), p.columnsOf(0)
	for i, c := range columns {
		if at := slices.IndexFunc(supplied, func(other batch.Column) bool { return other.Name == c.Name }); at >= 0 {
			columns[i].Field = supplied[at].Field
		}
	}
	labels := copyout.NewLabeler(columns, func(line int64) string {
		return s.storable(fmt.Sprintf(` [pgchute: file "%s", line %d]`, f.path, line))
	})
	chunks, thin := s.share(p)
	e.plan, e.columns = p, func(int) []batch.Column { return columns }
	e.thin = func(b *batch.Batch) {
		if thin != nil {
			thin(b)
		}
		labels.Apply(b)
	}
	for chunk, err := range chunks {
		if chunk.Text = true; err == nil {
			err = e.emit(chunk)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// plan returns the Plan of one file.
func (s *Scan) plan(f listed) (*Plan, error) {
	p, err := NewPlan([]string{f.path}, s.Options, s.Target, Selection{})
	if err == nil && s.Parts > 1 {
		err = f.verify(s.Options.set.DropsTail())
	}
	if err == nil && s.MatchHeader {
		err = s.matchHeader(f)
	}
	return p, err
}

// verify keeps parts that run one after another from reading two versions of a file.
func (f listed) verify(growing bool) error {
	now, err := os.Stat(f.path)
	if err != nil {
		return err
	}
	same := now.Size() == f.info.Size() && now.ModTime().Equal(f.info.ModTime())
	if !os.SameFile(now, f.info) || !same && (!growing || now.Size() < f.info.Size()) {
		return fault.New(fault.FileChanged, "file changed after the query began").WithHint("Run the query again.")
	}
	return nil
}

// matchHeader does what COPY's HEADER MATCH does, by reading the header as a row.
func (s *Scan) matchHeader(f listed) error {
	o, no := s.Options, false
	o.set.Header, o.set.ForceNull, o.set.ForceNotNull = &no, nil, nil
	p, err := NewPlan([]string{f.path}, o, s.Target, Selection{})
	if err != nil {
		return err
	}
	defer p.Close()
	first := pass{plan: p, chunk: p.wholeFile(0), rules: func(int) normalize.Rules { return p.nullRules(0) }}
	first.visit = func(_ int, b *batch.Batch) error {
		for _, c := range p.layoutOf(0).Columns {
			if field := b.FieldsOf(0)[c.Field]; field.Kind == batch.Null || string(b.Value(field)) != c.Name {
				return fault.New(fault.BadFormat, "header has %s, not %q", fault.Show(b.Value(field)), c.Name).AtLine(b.LineAt(b.Rows[0].Start))
			}
		}
		return errStop
	}
	switch err := first.run(); {
	case errors.Is(err, errStop):
		return nil
	case err != nil:
		return err
	}
	return fault.New(fault.BadFormat, "the header is missing").AtLine(1)
}

// Refusal returns rows that fail the query, and that get the server to repeat the cause to its client.
func (s *Scan) Refusal(cause error) []byte {
	e := fault.From(cause)
	// The server may show only 100 bytes, so the directory comes last.
	message := "pgchute: "
	if e.Line > 0 {
		message += fmt.Sprintf("line %d of ", e.Line)
	}
	if e.File != "" {
		message += filepath.Base(e.File) + ": "
	}
	message += e.Message
	if e.File != "" {
		place := *e
		place.Line, place.Message = 0, ""
		where := place.Error()
		message += " (" + where[:len(where)-len(": ")] + ")"
	}
	if e.Hint != "" {
		message += ". " + e.Hint
	}
	return copyout.AppendScanAbort(nil, s.columns(), s.storable(message))
}

// columns returns those that the server expects, with no fields yet.
func (s *Scan) columns() (columns []batch.Column) {
	if s.Target == nil {
		return nil
	}
	for _, c := range s.Target.facts.Columns {
		columns = append(columns, batch.Column{Name: c.Name, Field: copyout.NoField, Type: c.Type})
	}
	return columns
}

func (s *Scan) storable(text string) string {
	if s.Target == nil || s.Target.facts.Encoding == "" {
		return validText(text)
	}
	return Storable(text, s.Target.facts.Encoding)
}
