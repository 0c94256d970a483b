package jsonread

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/format"
)

// Name is the value of option format for JSON.
const Name = "json"

// File is the format.Stream of JSON lines, concatenated values, or an array of records.
type File struct{ Config *Config }

// Width implements format.Format.
func (f File) Width() int { return len(f.Config.Columns) }

// Traits implements format.Format.
func (f File) Traits() format.Traits {
	return format.Traits{Keyed: true, Nested: f.Config.Array || f.Config.Root != "", ASCII: true}
}

// Cut implements format.Stream.
func (f File) Cut(body io.Reader, nesting string, size int64) (batch.Span, error) {
	if !f.Traits().Nested {
		return cutJSONLines(body, size)
	}
	config := *f.Config
	config.Nesting = nesting
	return CutArray(body, config, size)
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
		boundary := Boundary(buf[from:n])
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

// NewReader implements format.Stream.
func (f File) NewReader(body io.Reader, at format.Position) batch.Reader {
	config := *f.Config
	config.Nesting, config.Partial = at.Nesting, at.Partial
	if at.Partial {
		config.DropTail = false // only the end of the file may be unfinished
	}
	return NewReader(body, at.Line, config)
}

// Settings implements format.Format.
func (f File) Settings() [][2]string {
	return [][2]string{{"format", Name}, {"root", f.Config.Root}}
}

// Frame implements format.Stream.
func (f File) Frame(lineEnd string) format.Frame {
	switch {
	case f.Config.Root != "":
		key, _ := json.Marshal(f.Config.Root) // one key can stand for a whole dotted path
		return format.Frame{Open: "{" + string(key) + ": [\n", Between: ",\n", Close: "\n]}\n"}
	case f.Config.Array:
		return format.Frame{Open: "[\n", Between: ",\n", Close: "\n]\n"}
	}
	return format.Frame{Between: lineEnd, Close: lineEnd}
}
