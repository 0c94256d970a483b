package source

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

const (
	// recordInMemory is how much of a stream is recorded before a temporary file takes the rest.
	recordInMemory = 4 << 20
	tempPattern    = "pgchute-stream-*"
)

// recording lets a stream be read more than once.
type recording struct {
	src io.ReadCloser

	// release uses only these, since a reader may be blocked on src while it holds mu.
	overflow atomic.Pointer[tempFile] // the recorded bytes after memory
	released atomic.Bool
	rest     atomic.Pointer[recording] // see File.Record

	mu       sync.Mutex
	memory   []byte
	recorded int64
	taken    int64 // from src; more than recorded once stopped
	stopped  bool
	err      error // what ended src
}

type tempFile struct {
	*os.File
	linked bool // Windows cannot remove an open file
}

func (t *tempFile) close() {
	_ = t.Close()
	if t.linked {
		_ = os.Remove(t.Name())
	}
}

// replay returns the stream from its start. With last, recording stops.
func (r *recording) replay(last bool) (store, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped || r.released.Load() {
		return nil, spent()
	}
	r.stopped = last
	return r, nil
}

func spent() *fault.Error {
	return fault.New(fault.IOError, "the stream cannot be read again").WithHint("Save the input to a file first.")
}

func (r *recording) readSome(p []byte, off int64) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.released.Load():
		return 0, spent()
	case off < int64(len(r.memory)):
		return copy(p, r.memory[off:]), nil
	case off < r.recorded:
		n, err := r.overflow.Load().ReadAt(p[:min(int64(len(p)), r.recorded-off)], off-recordInMemory)
		if err != nil {
			return 0, tempError(err)
		}
		return n, nil
	case off < r.taken:
		return 0, spent()
	case r.err != nil:
		return 0, r.err
	}
	return r.take(p)
}

// take reads new bytes from the stream.
func (r *recording) take(p []byte) (int, error) {
	n, err := r.src.Read(p)
	if r.err = err; err != nil && err != io.EOF {
		r.err = readError(err)
	}
	if !r.stopped {
		if err := r.record(p[:n]); err != nil {
			n, r.err = 0, tempError(err)
		}
	}
	if n == 0 {
		return 0, r.err
	}
	r.taken += int64(n)
	return n, nil
}

func (r *recording) record(p []byte) error {
	fits := min(len(p), recordInMemory-len(r.memory))
	if fits < len(p) {
		if r.overflow.Load() == nil {
			file, err := os.CreateTemp("", tempPattern)
			if err != nil {
				return err
			}
			r.overflow.Store(&tempFile{file, os.Remove(file.Name()) != nil})
		}
		if _, err := r.overflow.Load().Write(p[fits:]); err != nil {
			return err
		}
	}
	r.memory = append(r.memory, p[:fits]...)
	r.recorded += int64(len(p))
	return nil
}

func tempError(err error) *fault.Error {
	return fault.New(writeCode(err), "could not keep the stream in a temporary file: %v", err).
		WithHint("Set TMPDIR to a directory with enough space, or save the input to a file first.")
}

func (r *recording) size() (int64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for buf := make([]byte, bufferSize); r.err == nil; {
		_, _ = r.take(buf) // the error stays in r.err
	}
	if !errors.Is(r.err, io.EOF) {
		return 0, r.err
	}
	return r.taken, nil
}

func (r *recording) verify() error { return nil }

// Close ends one replay, which holds nothing of its own.
func (r *recording) Close() error { return nil }

func (r *recording) release() error {
	if r.released.Swap(true) {
		return nil
	}
	if rest := r.rest.Load(); rest != nil {
		_ = rest.release() // it reads from r, and wrote nothing else
	}
	if t := r.overflow.Load(); t != nil {
		t.close()
	}
	if err := r.src.Close(); err != nil {
		return readError(err)
	}
	return nil
}

// Record takes over rest, which is what is still unread of a stream that was opened with OpenLast.
// It returns a function that opens rest from its start, any number of times until f is closed.
func (f *File) Record(rest io.ReadCloser) (open func() (io.ReadCloser, error)) {
	r := &recording{src: rest}
	f.stream.rest.Store(r)
	return func() (io.ReadCloser, error) {
		s, err := r.replay(false)
		if err != nil {
			return nil, err
		}
		return &storeReader{store: s, end: toEnd}, nil
	}
}

// Spool copies a stream to a new file in dir, which the owner of dir removes.
// From then on f is read from that copy, by any process. Spool does nothing
// to a regular file.
func (f *File) Spool(dir string) error {
	if !f.Stream || f.spool != "" {
		return nil
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return spoolError(err)
	}
	file, err := os.CreateTemp(dir, tempPattern)
	if err != nil {
		return spoolError(err)
	}
	info, err := f.copyStream(file)
	if err != nil {
		_ = os.Remove(file.Name())
		return err
	}
	_ = f.stream.release() // all of it has been read
	f.stream, f.spool, f.growing = nil, file.Name(), false
	return f.takeFingerprint(file, info)
}

// copyStream fills and closes dst.
func (f *File) copyStream(dst *os.File) (os.FileInfo, error) {
	s, err := f.openStore(true)
	if err == nil {
		_, err = io.Copy(dst, &storeReader{store: s, end: toEnd})
	}
	if closeErr := dst.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return nil, spoolError(err)
	}
	// Only now is the mtime final: NFS sets it on close.
	info, err := os.Stat(dst.Name())
	if err != nil {
		return nil, spoolError(err)
	}
	return info, nil
}

func spoolError(err error) *fault.Error {
	if e := asFault(err); e != nil {
		return e
	}
	return fault.New(writeCode(err), "could not copy the stream to a file: %v", err).
		WithHint("The folder must be writable, and have room for the whole stream. Or save the input to a file first.")
}

// writeCode returns the SQLSTATE of a failed write.
func writeCode(err error) string {
	const diskFull = "53100"
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return diskFull
	}
	return fault.IOError
}
