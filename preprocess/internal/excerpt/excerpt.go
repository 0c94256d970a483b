// Package excerpt spells a new file that holds some records of a planned one, such as a load's rejects.
//
//	the file's titles and header, the records in their format's frame, a stand-in footer --encode--> bytes
//
// The same read options then read the new file in the same way.
package excerpt

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// Excerpt is a file being spelled.
type Excerpt struct {
	layout  *detect.Layout
	options options.Options
	encode  func(dst, text []byte) []byte
	frame   format.Frame
	// partition has the values of the folders, which the records lack.
	partition options.Constants

	before string // what precedes the next record
	line   int64  // on which that starts
}

// New takes its form from f, whose front it reads.
func New(f plan.File) (*Excerpt, error) {
	layout, head, err := formOf(f.Source, f.Layout)
	if err != nil {
		return nil, fault.InFile(f.Source.Path, err)
	}
	if f.Source.BOM > 0 {
		head = "\ufeff" + head
	}
	x := newExcerpt(head, layout, *f.Options, f.Source.Encoding)
	x.partition = f.Partition
	return x, nil
}

// SpellPartition returns the values of a file's folders as those of option constants, or "" if there are none.
func SpellPartition(values options.Constants) string {
	if len(values) == 0 {
		return ""
	}
	text, _ := json.Marshal(values) // these are plain values
	// Users paste it into a shell, which acts on these even within double quotes.
	return strings.NewReplacer("$", `\u0024`, "`", `\u0060`, "!", `\u0021`).Replace(string(text))
}

func newExcerpt(head string, layout *detect.Layout, o options.Options, encoding string) *Excerpt {
	lineEnd := "\n"
	if strings.HasSuffix(head, "\r\n") {
		lineEnd = "\r\n"
	}
	lineEnd = cmp.Or(layout.Format().Traits().LineEnd, lineEnd)
	x := &Excerpt{layout: layout, options: o, encode: source.Encoder(encoding), line: 1}
	x.frame = layout.Format().(format.Stream).Frame(lineEnd)
	x.frame.Close += strings.Repeat("(footer)"+lineEnd, o.SkipFooter)
	x.before = head + x.frame.Open
	return x
}

// formOf returns the layout of an excerpt of f, and its titles and header.
func formOf(f *source.File, layout *detect.Layout) (_ *detect.Layout, front string, err error) {
	if table, isTable := layout.Format().(format.Table); isTable {
		layout, front = layout.Spelled(table)
		return layout, front, nil
	}
	front, err = frontOf(f, layout.Preamble)
	return layout, front, err
}

// frontOf returns the first lines of f.
func frontOf(f *source.File, lines int) (string, error) {
	content, err := f.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	var read bytes.Buffer
	_, size, err := detect.Body(io.TeeReader(content, &read), lines, &options.Options{})
	return string(read.Bytes()[:size]), err
}

// Append adds a raw record, with all that must come before it. It also returns the record's line.
func (x *Excerpt) Append(dst, raw []byte) (_ []byte, line int64) {
	before := []byte(x.before)
	x.before = x.frame.Between
	line = x.line + batch.CountLines(before, false)
	x.line = line + batch.CountLines(raw, false)
	return x.encode(x.encode(dst, before), raw), line
}

// End adds what follows the last record.
func (x *Excerpt) End(dst []byte) []byte { return x.encode(dst, []byte(x.frame.Close)) }

// Needs returns the options that detection would get wrong for the excerpt written at path.
func (x *Excerpt) Needs(path string) (pairs [][2]string) {
	o := x.options
	o.Header = &x.layout.Header
	var found *detect.Layout
	if f, err := source.Inspect(path, source.Config{Encoding: o.Encoding, Raw: o.CopyCompatible}); err == nil {
		found, _, _ = detect.File(f, &o, nil, false) // its records are bad, but the dialect is settled first
	}
	want, got := settingsOf(x.layout), settingsOf(found)
	for _, name := range []string{"format", "delimiter", "quote", "escape"} {
		// That there is no quote or escape is worth saying only if the format is detected rightly.
		mayBeEmpty := (name == "quote" || name == "escape") && want["format"] == got["format"]
		if want[name] != got[name] && (want[name] != "" || mayBeEmpty) {
			pairs = append(pairs, [2]string{name, want[name]})
		}
	}
	if constants := SpellPartition(x.partition); constants != "" {
		pairs = append(pairs, [2]string{"constants", constants})
	}
	return pairs
}

// settingsOf is empty if detection did not get as far as a format.
func settingsOf(layout *detect.Layout) map[string]string {
	settings := map[string]string{}
	if layout != nil && layout.Format() != nil {
		for _, pair := range layout.Format().Settings() {
			settings[pair[0]] = pair[1]
		}
	}
	return settings
}
