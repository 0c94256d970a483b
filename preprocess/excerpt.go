package preprocess

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// Form tells which files can share an Excerpt. Forms are comparable.
type Form struct {
	layout   int
	encoding string
}

// FormOf returns the form of a file: its dialect, fields and encoding.
func (p *Plan) FormOf(file int) Form {
	return Form{p.c.Files[file].Layout, p.c.Files[file].Source.Encoding}
}

// Excerpt spells a new file that holds some records of a Plan's files, and
// that the same read options read in the same way. It has their encoding,
// titles and header, or the JSON around their records, and a stand-in for any footer.
type Excerpt struct {
	layout  *detect.Layout
	options Options
	encode  func(dst, text []byte) []byte

	head, between, tail string
	line                int64
	started             bool
}

// NewExcerpt takes its form from a file, whose front it reads. For a pipe, call it before the Plan is cut.
func (p *Plan) NewExcerpt(file int) (*Excerpt, error) {
	f, layout := p.c.Files[file].Source, p.layoutOf(file)
	head, err := frontOf(f, layout.Preamble)
	if err != nil {
		return nil, inFile(f.Path, err)
	}
	lineEnd := "\n"
	if d := layout.Dialect; d != nil && d.LineEnd != "" {
		lineEnd = d.LineEnd
	} else if strings.HasSuffix(head, "\r\n") {
		lineEnd = "\r\n"
	}
	if f.BOM > 0 {
		head = "\ufeff" + head
	}
	x := &Excerpt{layout: layout, options: Options{p.c.Options}, encode: source.Encoder(f.Encoding), head: head, between: lineEnd, tail: lineEnd, line: 1}
	if j := layout.JSON; j != nil && j.Root != "" {
		key, _ := json.Marshal(j.Root) // a key may hold a path's dots
		x.head, x.between, x.tail = head+"{"+string(key)+": [\n", ",\n", "\n]}\n"
	} else if j != nil && j.Array {
		x.head, x.between, x.tail = head+"[\n", ",\n", "\n]\n"
	}
	x.tail += strings.Repeat("(footer)"+lineEnd, p.c.Options.SkipFooter)
	return x, nil
}

// frontOf returns the first lines of f.
func frontOf(f *source.File, lines int) (string, error) {
	content, err := f.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	var read bytes.Buffer
	_, size, err := detect.Body(io.TeeReader(content, &read), lines, &new(Options).set)
	return string(read.Bytes()[:size]), err
}

// Append adds a record, given as in Aside.Raw, with all that must come before it. It also returns the record's line.
func (x *Excerpt) Append(dst, raw []byte) (_ []byte, line int64) {
	before := []byte(x.between)
	if !x.started {
		before, x.started = []byte(x.head), true
	}
	line = x.line + batch.CountLines(before, false)
	x.line = line + batch.CountLines(raw, false)
	return x.encode(x.encode(dst, before), raw), line
}

// End adds what follows the last record.
func (x *Excerpt) End(dst []byte) []byte { return x.encode(dst, []byte(x.tail)) }

// Needs returns, as pairs of a name and a value, the further options that the
// excerpt written at path needs, since its name or its few records would mislead detection.
func (x *Excerpt) Needs(path string) (pairs [][2]string) {
	o, found := x.options.set, &detect.Layout{}
	o.Header = &x.layout.Header
	if f, err := source.Inspect(path, source.Config{Encoding: o.Encoding, Raw: o.CopyCompatible}); err == nil {
		found, _, _ = detect.File(f, &o, nil, false) // its records are bad, but the dialect is settled first
	}
	want, got := syntaxOf(x.layout), syntaxOf(cmp.Or(found, &detect.Layout{}))
	for i, name := range [...]string{"format", "delimiter", "quote", "escape"} {
		if want[i] != got[i] && (want[i] != "" || i > 1 && want[0] == got[0]) {
			pairs = append(pairs, [2]string{name, want[i]})
		}
	}
	return pairs
}

func syntaxOf(l *detect.Layout) (syntax [4]string) {
	if d := l.Dialect; d != nil {
		char := func(c byte) string { return strings.Trim(string(c), "\x00") }
		return [4]string{d.Format, d.Delimiter, char(d.Quote), char(d.Escape)}
	} else if l.JSON != nil {
		syntax[0] = detect.JSON
	}
	return syntax
}
