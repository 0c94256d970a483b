package format

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/format/jsonread"
)

// jsonRecords is JSON lines, concatenated values, or an array of records.
type jsonRecords struct{ config *jsonread.Config }

func (f jsonRecords) Traits() Traits {
	return Traits{Keyed: true, Nested: f.config.Array || f.config.Root != "", ASCII: true}
}

func (f jsonRecords) Cut(body io.Reader, nesting string, size int64) (batch.Span, error) {
	if !f.Traits().Nested {
		return cutJSONLines(body, size)
	}
	config := *f.config
	config.Nesting = nesting
	return jsonread.CutArray(body, config, size)
}

// cutJSONLines searches for a boundary instead of parsing, so it leaves the records uncounted.
func cutJSONLines(body io.Reader, size int64) (batch.Span, error) {
	span := batch.Span{Records: batch.Uncounted}
	buf := make([]byte, min(size+4096, batch.Size))
	for afterCR := false; !span.Last; {
		n, err := batch.ReadFull(body, buf)
		span.Last = errors.Is(err, io.EOF)
		if err != nil && !span.Last {
			return span, err
		}
		// The brace that ends the last record may be the last of the size bytes.
		from := int(min(max(size-span.Bytes-1, 0), int64(n)))
		boundary := jsonread.Boundary(buf[from:n])
		if boundary >= 0 {
			n = from + boundary
		}
		span.Bytes += int64(n)
		span.Lines += batch.CountLines(buf[:n], afterCR)
		if boundary >= 0 {
			span.Last = false
			break
		}
		afterCR = n > 0 && buf[n-1] == '\r'
	}
	return span, nil
}

func (f jsonRecords) NewReader(body io.Reader, at Position) batch.Reader {
	config := *f.config
	config.Nesting, config.Partial = at.Nesting, at.Partial
	if at.Partial {
		config.DropTail = false // only the end of the file may be unfinished
	}
	return jsonread.NewReader(body, at.Line, config)
}

func (f jsonRecords) Settings() [][2]string {
	return [][2]string{{"format", detect.JSON}, {"root", f.config.Root}}
}

func (f jsonRecords) Frame(lineEnd string) Frame {
	switch {
	case f.config.Root != "":
		key, _ := json.Marshal(f.config.Root) // one key can stand for a whole dotted path
		return Frame{Open: "{" + string(key) + ": [\n", Between: ",\n", Close: "\n]}\n"}
	case f.config.Array:
		return Frame{Open: "[\n", Between: ",\n", Close: "\n]\n"}
	}
	return Frame{Between: lineEnd, Close: lineEnd}
}
