package detect

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// Body returns src without its first lines and without the footer that o
// names, and the number of bytes that it left out at the front.
func Body(src io.Reader, lines int, o *options.Options) (body io.Reader, skipped int64, err error) {
	if lines > 0 {
		in := bufio.NewReader(src)
		if skipped, err = skipLines(in, lines); err != nil && !errors.Is(err, io.EOF) {
			return nil, 0, err
		}
		src = in
	}
	if o.SkipFooter > 0 {
		src = source.DropLastLines(src, o.SkipFooter, o.RecordLimit())
	}
	return src, skipped, nil
}

func skipLines(in *bufio.Reader, lines int) (skipped int64, err error) {
	discard := func(n int) {
		n, _ = in.Discard(n) // these bytes are buffered
		skipped += int64(n)
	}
	for lines > 0 {
		if _, err := in.Peek(1); err != nil {
			return skipped, err
		}
		data, _ := in.Peek(in.Buffered())
		at := bytes.IndexAny(data, "\r\n")
		if at < 0 {
			discard(len(data))
			continue
		}
		lines--
		discard(at + 1)
		if data[at] == '\r' {
			next, err := in.Peek(1)
			if err != nil {
				return skipped, err
			}
			if next[0] == '\n' {
				discard(1)
			}
		}
	}
	return skipped, nil
}

// recordsFrom returns the first records from a line of the sample on. The lines above it may hold anything,
// even an unclosed quote. A fault in the records is left for the load to report.
func (d *detector) recordsFrom(line int) (records []record) {
	_ = d.look(func(body io.Reader) error {
		rest, _, err := Body(body, line, &options.Options{})
		if err == nil {
			records, _, err = d.readRecords(rest, *d.layout.Dialect, 1)
		}
		return err
	})
	for i := range records {
		records[i].line += line
		records[i].nextLine += line
	}
	return records
}
