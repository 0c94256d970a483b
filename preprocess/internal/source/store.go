package source

import (
	"errors"
	"io"
	"math"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// toEnd is an offset past any input.
const toEnd = math.MaxInt64

// store is an input's bytes as they arrive: those of a file, an object, a member or a recorded stream.
type store interface {
	// readSome is ReadAt, except that it may return fewer bytes without an
	// error. It never returns both bytes and an error.
	readSome(p []byte, off int64) (int, error)
	// size reads a stream to its end.
	size() (int64, error)
	// verify fails if the bytes may differ from those that Inspect saw.
	verify() error
	io.Closer
}

func (f *File) openStore(last bool) (store, error) {
	switch {
	case f.stream != nil:
		return f.stream.replay(last)
	case !f.Stored():
		return nil, fault.New(fault.NotSupported, "a stream can only be read by the process that opened it").
			WithHint("Save the input to a file first.")
	}
	s, err := f.openStored()
	if err == nil && f.meter != nil {
		s = meteredStore{s, f.meter}
	}
	return s, err
}

// openStored returns the bytes of a file that is Stored.
func (f *File) openStored() (store, error) {
	if f.entry != nil {
		return f.openMember()
	}
	return f.kind().open(f)
}

// storeReader reads a range of a store, and verifies the store before it reports the end.
type storeReader struct {
	store
	off, end int64
	err      error
}

func (r *storeReader) Read(p []byte) (n int, err error) {
	if r.err != nil || len(p) == 0 {
		return 0, r.err
	}
	if r.off >= r.end {
		r.err = io.EOF
	} else {
		n, r.err = r.readSome(p[:min(int64(len(p)), r.end-r.off)], r.off)
		r.off += int64(n)
	}
	if errors.Is(r.err, io.EOF) {
		if err := r.verify(); err != nil {
			r.err = err
		}
	}
	return n, r.err
}

// storeAt gives a store the contract of io.ReaderAt.
type storeAt struct{ store }

func (s storeAt) ReadAt(p []byte, off int64) (n int, err error) {
	if off < 0 {
		return 0, io.ErrUnexpectedEOF
	}
	for n < len(p) && err == nil {
		var got int
		got, err = s.readSome(p[n:], off+int64(n))
		n += got
	}
	return n, err
}
