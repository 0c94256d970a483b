package excerpt

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"iter"
	"os"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// template is all that it takes to read some of a file's records again once the file is gone.
// The history stores its JSON, so later releases must read that.
type template struct {
	// Front is the titles and the header, in UTF-8 but for invalid bytes.
	Front       []byte         `json:"front,omitempty"`
	Layout      *detect.Layout `json:"layout"`
	Encoding    string         `json:"encoding"`
	ProvedOrder string         `json:"proved_order,omitempty"`
}

// Templates returns the distinct templates of the files of p, and for each file the position of its own.
// A template is nil if its file can no longer be read.
func Templates(p *plan.Plan) (templates [][]byte, positions []int) {
	type form struct {
		layout          int
		encoding, order string
	}
	known := map[form]int{}
	for _, entry := range p.Files {
		own := form{entry.Layout, entry.Source.Encoding, *cmp.Or(entry.ProvedOrder, new(string))}
		if _, seen := known[own]; !seen {
			known[own] = len(templates)
			var text []byte
			if layout, front, err := formOf(entry.Source, p.Layouts[entry.Layout]); err == nil {
				text, _ = json.Marshal(template{[]byte(front), layout, own.encoding, own.order}) // these are plain values
			}
			templates = append(templates, text)
		}
		positions = append(positions, known[own])
	}
	return templates, positions
}

// Record is a record as it was read, and the line on which it started.
type Record struct {
	Line int64
	Raw  []byte
}

// Write stores records of the file at path in a new file, for a Plan to read with the options o.
func Write(
	stored, path string, templateJSON []byte, o options.Options, records iter.Seq[Record],
) (plan.Excerpt, error) {
	var t template
	if err := json.Unmarshal(templateJSON, &t); err != nil {
		return plan.Excerpt{}, err
	}
	file, err := os.OpenFile(stored, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return plan.Excerpt{}, err
	}
	written := plan.Excerpt{Layout: t.Layout, ProvedOrder: t.ProvedOrder}
	x := newExcerpt(string(t.Front), t.Layout, o, t.Encoding)
	out := bufio.NewWriter(file)
	for record := range records {
		text, line := x.Append(out.AvailableBuffer(), record.Raw)
		_, _ = out.Write(text) // Flush repeats the error
		written.Lines = append(written.Lines, [2]int64{line, record.Line})
	}
	_, _ = out.Write(x.End(nil))
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		return written, err
	}
	// The bytes are as they were in the file, so that option encoding can correct how they were read.
	encoding := t.Encoding
	// Only the byte order mark, which is gone, may have told which UTF-16 or UTF-32 the option means.
	isWide := strings.HasPrefix(encoding, "UTF") && encoding != "UTF8"
	if o.Encoding != "" && !isWide {
		encoding = o.Encoding
	}
	written.Source, err = source.InspectCopy(path, stored, encoding)
	return written, fault.InFile(path, err)
}
