package values

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// Columns names the text columns of a File, which has the first Width of them.
var Columns = []string{"a", "b", "c"}

// File is a small CSV or COPY text file, which may be malformed.
type File struct {
	Content string
	Width   int
	// Options are the read options that describe it. COPY has a counterpart for each.
	Options map[string]any
}

// fileWriter knows a File's dialect.
type fileWriter struct {
	generator
	csv                            bool
	delimiter, quote, escape, null string
}

// NewFile returns a File in a random dialect. Many have a byte or two damaged.
func NewFile(random *rand.Rand) File {
	w := fileWriter{generator: generator{random}, csv: random.IntN(2) == 0}
	f := File{Width: w.between(1, len(Columns)), Options: w.chooseDialect()}
	for _, option := range []string{"force_null", "force_not_null"} {
		if w.csv && w.oneIn(4) {
			f.Options[option] = w.pick(Columns[:f.Width]...)
		}
	}
	lineEnd := w.pick("\n", "\n", "\r\n", "\r")
	if w.oneIn(4) {
		// COPY goes by position, whatever the header says.
		f.Options["header"], f.Content = true, w.pick("", "c"+w.delimiter+"a"+lineEnd, "b"+w.delimiter+"a"+lineEnd)
	}
	for range w.IntN(6) {
		f.Content += w.record(f.Width) + lineEnd
	}
	if w.oneIn(4) {
		f.Content = strings.TrimSuffix(f.Content, lineEnd)
	}
	for w.oneIn(3) {
		at := w.IntN(len(f.Content) + 1)
		f.Content = f.Content[:at] + w.damage() + f.Content[min(at+w.IntN(2), len(f.Content)):]
	}
	return f
}

func (w *fileWriter) chooseDialect() map[string]any {
	options := map[string]any{"format": "text"}
	w.delimiter, w.quote, w.escape, w.null = "\t", `"`, `\`, `\N`
	choose := func(option string, setting *string, from ...string) {
		if w.oneIn(3) {
			*setting = w.pick(from...)
			options[option] = *setting
		}
	}
	if w.csv {
		options["format"], w.delimiter, w.null = "csv", ",", ""
		choose("quote", &w.quote, `'`, `"`, "$")
		w.escape = w.quote
		choose("escape", &w.escape, `\`, `\`, `"`, "~")
	}
	choose("delimiter", &w.delimiter, ";", "|", " ", "\t", ",", "\x01")
	if w.oneIn(3) {
		w.null = w.pick("", "NULL", `\N`, "x", `\\`, `x\n`, "é")
		options["null_if"] = []string{w.null}
	}
	return options
}

func (w *fileWriter) record(width int) string {
	if w.oneIn(12) {
		return w.pick(`\.`, `\.`, "")
	}
	fields := make([]string, width)
	for i := range fields {
		fields[i] = w.field()
	}
	return strings.Join(fields, w.delimiter)
}

func (w *fileWriter) field() string {
	switch {
	case w.oneIn(6):
		return w.null
	case !w.csv:
		return w.run(`\\`, `\n`, `\t`, `\r`, `\b`, `\f`, `\v`, `\N`, `\q`, `\é`, `\101`, `\7`, `\501`, `\18`, `\x41`, `\x4`, `\x`, `\xg`,
			`\303\251`, `\xc3\xA9`, `\`+w.delimiter, "\\\n", "\\\r", `\\.`, w.quote)
	case w.oneIn(8):
		return w.quote + w.null + w.quote
	case w.oneIn(2):
		return w.run(`\`, `\N`, `\.`)
	}
	quoted := w.quote + w.run(w.delimiter, "\n", "\r", "\r\n", "\n\\.\n", w.escape+w.quote, w.escape+w.escape, w.quote+w.quote, `\x`) + w.quote
	if w.oneIn(5) {
		return w.run() + quoted + w.run()
	}
	return quoted
}

// run joins a few plain and special pieces.
func (w *fileWriter) run(special ...string) (text string) {
	pieces := slices.Concat(special, []string{"x", "x", ".", "N", "é", "7", "NULL", strings.Repeat("y", w.IntN(70))})
	for range w.IntN(4) {
		text += w.pick(pieces...)
	}
	return text
}

func (w *fileWriter) damage() string {
	return w.pick("", w.delimiter, w.quote, w.quote+w.quote, w.escape, `\`, `\.`, "\\.\n", "\n", "\r", "\r\n", " ", "\x00", "\xff", "\xc3", "\xef\xbb\xbf", `\0`, `\377`, "\x1a")
}
