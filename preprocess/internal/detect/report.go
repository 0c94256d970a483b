package detect

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// This file knows what SQL clients print around the rows of a query.

// rowCount matches the closing line of sqlcmd, psql or SQL*Plus, and the empty lines above it.
// It is compiled on first use, so that the process of each chunk does not pay for it.
var rowCount = sync.OnceValue(func() *regexp.Regexp {
	const count = `\(\d+ (?:rows?|row\(s\))(?: affected)?\)|\d+ rows? selected\.`
	return regexp.MustCompile(`(?:\r\n|\r|\n)([\r\n]*)(` + count + `)[\r\n]*$`)
})

// tailBytes is enough of a file's end to hold a rowCount.
const tailBytes = 256

// underlines reports whether r has dashes under all of each name in header. Single dashes are data.
func underlines(r, header record) bool {
	if len(r.fields) == 1 && len(header.fields) > 1 && r.quoted == 0 {
		// psql and mysql put a plus sign where the header has a delimiter.
		r.fields = strings.Split(r.fields[0], "+")
	}
	if len(r.fields) != len(header.fields) || r.quoted > 0 {
		return false
	}
	longest := 0
	for i, field := range r.fields {
		dashes := strings.TrimSpace(field)
		if strings.Trim(dashes, "-") != "" || len(dashes) < utf8.RuneCountInString(strings.TrimSpace(header.fields[i])) {
			return false
		}
		longest = max(longest, len(dashes))
	}
	return longest > 1
}

// doubtFooter refuses a closing count of rows where the reader would take it for a row.
// It reads past the sample only if the header was underlined, as that shows a client's output.
func (d *detector) doubtFooter() error {
	shape := d.layout.Shape
	if d.options.SkipFooter > 0 || len(shape.Names) > 1 && !shape.PadShort || !d.complete && !d.underlined {
		return nil
	}
	tail := d.sample
	if !d.complete {
		if err := d.look(func(body io.Reader) (err error) {
			tail, err = readTail(body)
			return err
		}); err != nil {
			return err
		}
	}
	found := rowCount().FindSubmatch(tail[max(0, len(tail)-tailBytes):])
	if found == nil {
		return nil
	}
	return fault.New(fault.BadFormat, "the last line, %s, looks like a count of rows and not like data", fault.Show(found[2])).
		WithHint("Set option skip_footer to %d.", 1+batch.CountLines(found[1], false))
}

// readTail returns the last tailBytes of src.
func readTail(src io.Reader) ([]byte, error) {
	var tail bytes.Buffer
	for {
		_, err := io.CopyN(&tail, src, sampleBytes)
		tail.Next(max(0, tail.Len()-tailBytes))
		if errors.Is(err, io.EOF) {
			return tail.Bytes(), nil
		} else if err != nil {
			return nil, err
		}
	}
}
