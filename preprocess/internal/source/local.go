package source

import (
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// local is the kind of source that the operating system opens: a regular file, a pipe, or "-" for stdin.
type local struct{}

// identify fingerprints a regular file, or starts recording a stream.
func (local) identify(f *File) error {
	if f.Path == "-" {
		f.Stream, f.stream = true, &recording{src: io.NopCloser(os.Stdin)}
		return nil
	}
	file, err := os.Open(f.Path)
	if err != nil {
		return accessError(f.Path, err)
	}
	info, err := file.Stat()
	switch {
	case err != nil:
		err = accessError(f.Path, err)
	case info.IsDir():
		err = fault.New(fault.IOError, "is a directory, not a file")
	case !info.Mode().IsRegular() || hidesItsSize(file, info):
		f.Stream, f.stream = true, &recording{src: file}
		return nil
	default:
		err = f.takeFingerprint(file, info)
	}
	_ = file.Close()
	return err
}

// hidesItsSize reports whether file has content though its size is 0, as those under /proc do.
func hidesItsSize(file *os.File, info os.FileInfo) bool {
	if info.Size() > 0 {
		return false
	}
	n, _ := file.ReadAt(make([]byte, 1), 0)
	again, err := file.Stat()
	return n > 0 && err == nil && again.Size() == 0
}

// regular is an open regular file, held to its fingerprint.
type regular struct {
	*os.File
	want *File
}

func (f *File) takeFingerprint(file *os.File, info fs.FileInfo) (err error) {
	f.Size, f.ModTime = info.Size(), info.ModTime().UnixNano()
	f.Inode, f.Device = identity(info)
	if f.growing {
		f.headSum, err = sumHead(file, f.Size)
	}
	return err
}

func sumHead(file *os.File, size int64) (uint32, error) {
	head := make([]byte, min(size, headSize))
	n, err := file.ReadAt(head, 0)
	if err != nil && err != io.EOF {
		return 0, readError(err)
	}
	return crc32.ChecksumIEEE(head[:n]), nil
}

func (local) open(f *File) (store, error) {
	path := cmp.Or(f.spool, f.Path)
	// Look before opening: a FIFO put in the file's place would block.
	if err := f.verifyPath(path); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, accessError(path, err)
	}
	r := regular{file, f}
	if err := r.verify(); err != nil {
		_ = file.Close()
		return nil, err
	}
	return r, nil
}

func (r regular) size() (int64, error) { return r.want.Size, nil }

func (r regular) readSome(p []byte, off int64) (int, error) {
	if off >= r.want.Size {
		return 0, io.EOF
	}
	n, err := r.ReadAt(p[:min(int64(len(p)), r.want.Size-off)], off)
	switch {
	case n > 0 || err == nil:
		return n, nil
	case errors.Is(err, io.EOF):
		return 0, changed("cut short")
	}
	return 0, readError(err)
}

func (r regular) verify() error {
	info, err := r.Stat()
	if err != nil {
		return readError(err)
	}
	if err := r.want.verifyInfo(info); err != nil {
		return err
	}
	if r.want.growing {
		// A log that is rotated by truncation keeps its inode and soon regains its size.
		sum, err := sumHead(r.File, r.want.Size)
		if err != nil {
			return err
		}
		if sum != r.want.headSum {
			return changed("rewritten")
		}
	}
	return r.want.verifyPath(r.Name())
}

func (f *File) verifyPath(path string) error {
	info, err := os.Stat(path)
	switch {
	case isAbsent(err):
		return changed("removed")
	case err != nil:
		return accessError(path, err)
	}
	return f.verifyInfo(info)
}

// verifyInfo ignores the device, whose number can change with the reboot that precedes a resume.
func (f *File) verifyInfo(info fs.FileInfo) error {
	switch inode, _ := identity(info); {
	case inode != f.Inode || !info.Mode().IsRegular():
		return changed("replaced")
	case info.Size() < f.Size:
		return changed("cut short")
	case f.growing:
		return nil
	case info.Size() > f.Size:
		return changed("extended").
			WithHint("Load it again once it is complete. " +
				"For a log that is still being written, set option partial_tail to ignore.")
	case info.ModTime().UnixNano() != f.ModTime:
		return changed("modified")
	}
	return nil
}

// changed has a twin in package emit. The SQL helpers know both by how the message starts.
func changed(how string) *fault.Error {
	return fault.New(fault.FileChanged, "file changed after reading began: it was %s", how).
		WithHint("Load it again once nothing is writing to it.")
}

func readError(err error) *fault.Error {
	if e := asFault(err); e != nil {
		return e
	}
	return fault.New(fault.IOError, "could not read: %v", withoutPath(err))
}

// withoutPath drops the path that package os repeats in its errors.
func withoutPath(err error) error {
	var e *fs.PathError
	if errors.As(err, &e) {
		return e.Err
	}
	return err
}
