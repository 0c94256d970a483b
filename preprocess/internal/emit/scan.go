package emit

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/read"
	"github.com/pgchute/pgchute/preprocess/internal/source"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

// Scan writes files as the COPY text behind a foreign table. See preprocess.Scan.
type Scan struct {
	Files       []Listed
	Options     options.Options
	Target      *plan.Target
	MatchHeader bool
	Part        split.Part
	// Seed is the result of Balance.
	Seed uint32
}

// Listed is a file as it was when the query began.
type Listed struct {
	file *source.File
	size int64
	info fs.FileInfo // of a local file; any other has its fingerprint by now
}

// List finds the files of a Scan. It reads only archives, and the front of a URL.
// What it copies out of an archive lasts as long as the files do.
func List(pattern string) (files []Listed, err error) {
	found, err := new(source.Lister).List(pattern)
	if err != nil {
		return nil, err
	}
	for _, f := range found {
		l, err := fingerprint(f)
		if err != nil {
			return files, fault.InFile(f.Path, err)
		}
		files = append(files, l)
	}
	return files, nil
}

func fingerprint(f *source.File) (l Listed, err error) {
	l = Listed{file: f}
	if !f.IsLocal() {
		if !f.HasChecksum() { // which a listing of objects gives with their fingerprint
			err = f.Identify()
		}
		l.size = f.Size
		return l, err
	}
	if l.info, err = os.Stat(f.Path); err != nil {
		return l, err
	}
	if !l.info.Mode().IsRegular() {
		return l, fault.New(fault.NotSupported, "a pipe or device cannot be attached, since each scan reads it again").
			WithHint("Save its content to a file, or load it.")
	}
	l.size = l.info.Size()
	return l, nil
}

// verify keeps parts that run one after another from reading two versions of a file.
func (l Listed) verify(growing bool) error {
	if l.info == nil {
		if l.file.IsRepeatable() {
			return nil
		}
		return fault.New(fault.NotSupported, "the server gives no ETag, so parts could read different versions").
			WithHint("Attach it with one part.")
	}
	now, err := os.Stat(l.file.Path)
	if err != nil {
		return err
	}
	same := now.Size() == l.info.Size() && now.ModTime().Equal(l.info.ModTime())
	appended := growing && now.Size() >= l.info.Size()
	if !os.SameFile(now, l.info) || !same && !appended {
		return fault.New(fault.FileChanged, "file changed after the query began").WithHint("Run the query again.")
	}
	return nil
}

// Balance returns the Seed that gives the parts the most even shares, if each file goes whole to one part.
// With too few files it returns 0.
func (s *Scan) Balance() (seed uint32) {
	const tries = 64
	if s.Part.Count < 2 || len(s.Files) < s.Part.Count {
		return 0
	}
	best := int64(math.MaxInt64)
	for try := uint32(1); try <= tries; try++ {
		shares := make([]int64, s.Part.Count)
		for _, l := range s.Files {
			shares[split.FirstOwner(l.file.Path, try, s.Part.Count)-1] += l.size
		}
		if largest := slices.Max(shares); largest < best {
			best = largest
			seed = try
		}
	}
	return seed
}

// Heading returns the columns' names as a line of COPY text.
func (s *Scan) Heading() []byte {
	var line []byte
	for _, c := range s.columns() {
		line = append(copyout.AppendEscaped(line, []byte(c.Name)), '\t')
	}
	return append(line[:max(len(line)-1, 0)], '\n')
}

// Write emits the part's rows. It plans a file only on reaching it.
func (s *Scan) Write(w io.Writer) error {
	e := emitter{out: w}
	for _, l := range s.Files {
		if err := s.writeFile(&e, l); err != nil {
			return errors.Join(fault.InFile(l.file.Path, err), e.flush())
		}
	}
	return e.flush()
}

func (s *Scan) writeFile(e *emitter, l Listed) error {
	p, err := s.plan(l)
	if err != nil {
		return err
	}
	defer p.Close()
	columns := p.File(0).Fill(s.columns())
	labeler := copyout.NewLabeler(columns, func(line int64) string {
		return s.storable(fmt.Sprintf(` [pgchute: file "%s", line %d]`, l.file.Path, line))
	})
	e.plan = p
	e.columnsOf = func(plan.File) []batch.Column { return columns }
	return s.Part.Stripes(p, 0, s.Seed, func(c split.Chunk, filter func(*batch.Batch)) error {
		c.Text = true
		e.filter = func(b *batch.Batch) {
			if filter != nil {
				filter(b)
			}
			labeler.Apply(b)
		}
		return e.emit(c)
	})
}

// plan returns the Plan of one file.
func (s *Scan) plan(l Listed) (*plan.Plan, error) {
	request := plan.Request{Listed: []*source.File{l.file}, Options: s.Options, Target: s.Target}
	p, err := plan.New(request)
	if err == nil && s.Part.Count > 1 {
		err = l.verify(s.Options.DropsTail())
	}
	if err == nil && s.MatchHeader {
		err = matchHeader(request)
	}
	return p, err
}

// matchHeader does what COPY's HEADER MATCH does, by reading the header of the one file as a row.
func matchHeader(r plan.Request) error {
	r.Options.Header = new(false)
	r.Options.ColumnOptions = nil
	r.Options.ForceNull = nil
	r.Options.ForceNotNull = nil
	p, err := plan.New(r)
	if err != nil {
		return err
	}
	defer p.Close()
	f := p.File(0)
	err = new(read.Pass).File(f.Input, f.NullRules(), func(b *batch.Batch) error {
		for _, c := range f.Layout.Columns {
			if field := b.FieldsOf(0)[c.Field]; field.Kind == batch.Null || string(b.Value(field)) != c.Name {
				return fault.New(fault.BadFormat, "header has %s, not %q", fault.Show(b.Value(field)), c.Name).
					AtLine(b.LineAt(b.Rows[0].Start))
			}
		}
		return read.ErrStop
	})
	switch {
	case errors.Is(err, read.ErrStop):
		return nil
	case err != nil:
		return err
	}
	return fault.New(fault.BadFormat, "the header is missing").AtLine(1)
}

// columns returns those that the server expects, with no fields yet.
func (s *Scan) columns() []batch.Column {
	if s.Target == nil {
		return nil
	}
	return plan.Unfilled(s.Target.Columns)
}

func (s *Scan) storable(text string) string {
	if s.Target == nil || s.Target.Encoding == "" {
		return Storable(text, "UTF8")
	}
	return Storable(text, s.Target.Encoding)
}
