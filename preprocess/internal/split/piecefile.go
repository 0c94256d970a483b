package split

import (
	"errors"
	"io"
	"os"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/read"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// A piece is never held in memory. It is written as it is scanned, and what was read past its end is taken back:
//
//	decoded --+--> the format's Cut
//	   ^      +--> pieceFile --cutOff--+
//	   +-----------putBack-------------+

// decoded reads the records in a range of a file.
type decoded struct {
	body  *read.Body
	meter *source.Meter
	ahead []byte // what was put back
	err   error  // what body returned last
}

func openDecoded(f plan.File, r plan.Range) (*decoded, error) {
	d := &decoded{}
	f.Source, d.meter = f.Source.Metered(0, f.Source.Size)
	body, err := openAt(f, r.From.Offset)
	if err != nil {
		return nil, err
	}
	body.Reader = upToEndOf(r, body.Reader)
	d.body = body
	return d, nil
}

func (d *decoded) Read(p []byte) (n int, err error) {
	if len(d.ahead) > 0 {
		n = copy(p, d.ahead)
		d.ahead = d.ahead[n:]
		return n, nil
	}
	// A decompressor gives little at a time, and each read here costs a write.
	if d.err == nil {
		n, d.err = batch.ReadFull(d.body, p)
	}
	return n, d.err
}

func (d *decoded) putBack(p []byte) { d.ahead = append(p, d.ahead...) }

// pieceFile is the copy of a piece while it is written. It keeps its first error, which a Cut could hide.
type pieceFile struct {
	*os.File
	size, limit int64
	err         error
}

func (f *pieceFile) Write(p []byte) (n int, err error) {
	if f.err != nil {
		return 0, f.err
	}
	n, f.err = f.File.Write(p)
	f.size += int64(n)
	if f.err == nil && f.size > f.limit {
		return n, batch.ErrNoBoundary
	}
	return n, f.err
}

// cutOff shortens the file to size bytes, and returns those that followed.
func (f *pieceFile) cutOff(size int64) []byte {
	tail := make([]byte, f.size-size)
	_, err := io.ReadFull(io.NewSectionReader(f, size, f.size), tail)
	f.err = errors.Join(f.err, err, f.Truncate(size))
	return tail
}
