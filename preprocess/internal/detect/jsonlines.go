package detect

import (
	"bytes"
	"encoding/json"

	"github.com/pgchute/pgchute/preprocess/internal/format/jsonread"
)

// lineCounts sorts the lines of a sample by what they say about its layout. Mere rubbish says nothing.
type lineCounts struct {
	all     int
	objects int // whole, and not indented
	opening int // like a line of JSON lines, though perhaps damaged
	inner   int // like a line within a larger value
}

func (d *detector) countLines() (n lineCounts) {
	for line := range bytes.FieldsFuncSeq(d.sample, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = bytes.TrimRight(bytes.TrimLeft(line, "\x1e"), " \t"); len(line) == 0 {
			continue
		}
		switch first := line[0]; {
		case first == ' ' || first == '\t' || bytes.HasSuffix(line, []byte("},")):
			n.inner++
		case first == '{' && len(line) > 1:
			n.opening, n.objects = n.opening+1, n.objects+score(json.Valid(line))
		case d.options.JSONColumn != "" && json.Valid(line):
			n.opening++
		case bytes.IndexByte([]byte(`"{}[],`), first) >= 0:
			n.inner++
		}
		if n.all++; n.all == sampleRecords {
			break
		}
	}
	return n
}

// allowBadLines lets the reader take up again after bad syntax, if the sample is JSON lines.
func (d *detector) allowBadLines(config *jsonread.Config) {
	n := d.countLines()
	// No array has a Boundary, so then the bracket is just the start of a bad first line.
	if config.Array && 2*n.objects > n.all && jsonread.Boundary(d.sample) >= 0 {
		config.Array = false
	}
	config.Lines = !config.Array && (n.opening > n.inner || n.objects > 0 && n.objects == n.inner)
}

// jsonBelowBadLine reports whether a file that does not start like JSON is JSON lines all the same.
// For a single column, the lines might be its values.
func (d *detector) jsonBelowBadLine() bool {
	if !d.options.Tolerant || d.target == nil || len(d.target.fill) < 2 {
		return false
	}
	n := d.countLines()
	return d.few(n.all-n.objects, n.all)
}
