package source

import (
	"io"
	"sync"
)

// Random is a file's content, decompressed but not decoded, for reading at any offset.
type Random struct {
	store store
	size  int64
	// recorded is set if the content had to be kept, since it could only be read from its start.
	recorded *recording
	// A Meter takes one read at a time.
	mu sync.Mutex
}

// Seekable reports whether any process can read a range of the content without reading what precedes it.
// Offsets in the content are then those of the stored bytes.
func (f *File) Seekable() bool {
	return f.Stored() && f.Compression == "" && (f.object == nil || !f.object.NoRanges)
}

// OpenRandom works on every file. One that is not Seekable is first read to its end, and all but
// its first megabytes are kept in a temporary file. So open such a file as few times as possible.
func (f *File) OpenRandom() (r *Random, err error) {
	r = &Random{}
	if f.Seekable() || f.stream != nil && f.Compression == "" {
		r.store, err = f.openStore(false)
	} else {
		r.recorded = &recording{}
		r.store = r.recorded
		r.recorded.src, err = f.openContent(false)
	}
	if err != nil {
		return nil, err
	}
	if r.size, err = r.store.size(); err != nil {
		_ = r.Close()
		return nil, err
	}
	return r, nil
}

// Size returns the length of the content.
func (r *Random) Size() int64 { return r.size }

// ReadAt implements io.ReaderAt. A read that does not follow an earlier one may cost a request over
// the network, so ask for few and large ranges.
func (r *Random) ReadAt(p []byte, off int64) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if off >= r.size {
		return 0, io.EOF
	}
	return storeAt{r.store}.ReadAt(p, off)
}

// Verify fails if the file has changed. Call it after the last read, and before calling the content corrupt.
func (r *Random) Verify() error { return r.store.verify() }

// Close releases the file.
func (r *Random) Close() error {
	if r.recorded != nil {
		return r.recorded.release()
	}
	return r.store.Close()
}
