package source

import (
	"io"
	"os"
	"path/filepath"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// copies is one file that holds the stored bytes of members, each after the other.
type copies struct {
	tempFile
	size   int64
	path   string // if other processes can open it
	buffer []byte
}

func newCopies(spool string) (c *copies, err error) {
	if spool != "" {
		if spool, err = filepath.Abs(spool); err != nil {
			return nil, err
		}
	}
	c = &copies{buffer: make([]byte, bufferSize)}
	if c.File, err = os.CreateTemp(spool, "pgchute-members-*"); err != nil {
		return nil, err
	}
	if spool != "" {
		c.path = c.Name()
	} else {
		c.linked = os.Remove(c.Name()) != nil
	}
	return c, nil
}

func (c *copies) Write(p []byte) (int, error) {
	n, err := c.File.Write(p)
	c.size += int64(n)
	if err != nil {
		return n, copyError(err)
	}
	return n, nil
}

func copyError(err error) *fault.Error {
	return fault.New(writeCode(err), "could not copy the archive's members to a temporary file: %v", err).
		WithHint("Make room in that folder, or give a pattern that matches fewer members.")
}

// copyMember copies a member's stored bytes, and makes e say where they are now.
func (l *Lister) copyMember(e *entry, stored io.Reader) (err error) {
	if l.copies == nil {
		if l.copies, err = newCopies(l.Spool); err != nil {
			return copyError(err)
		}
	}
	c := l.copies
	e.Offset, e.Copied, e.Copy, e.copies = c.size, true, exactName(c.path), c
	_, err = io.CopyBuffer(struct{ io.Writer }{c}, stored, c.buffer) // without the file's ReadFrom
	return err
}

// Restore copies again the members among files, which came from JSON, whose copy is gone.
func (l *Lister) Restore(files []*File) error {
	byArchive := map[string][]*File{}
	for _, f := range files {
		if f.entry == nil || !f.entry.Copied {
			continue
		}
		if _, err := os.Stat(string(f.entry.Copy)); err != nil {
			byArchive[f.entry.Archive.Path] = append(byArchive[f.entry.Archive.Path], f)
		}
	}
	for path, members := range byArchive {
		if err := l.restore(members[0].entry.Archive, members); err != nil {
			return fault.InFile(path, err)
		}
	}
	return nil
}

func (l *Lister) restore(archive *File, members []*File) error {
	if !archive.Stored() {
		return spent()
	}
	missing := map[string][]*File{}
	for _, f := range members {
		missing[f.Path] = append(missing[f.Path], f)
	}
	archive.identified = true // so that it is held to the fingerprint that it has
	err := l.scan(archive, func(name string, file func() (*File, error)) error {
		path := archive.Path + "/" + name
		if missing[path] == nil {
			return nil
		}
		found, err := file()
		if err != nil {
			return err
		}
		for _, f := range missing[path] {
			f.entry = found.entry
		}
		delete(missing, path)
		return nil
	})
	if err == nil && len(missing) > 0 {
		return changed("modified")
	}
	return err
}

func (e *entry) openCopy() (store, error) {
	if e.copies != nil {
		return copyStore{e.copies.File, io.NopCloser(nil)}, nil
	}
	file, err := os.Open(string(e.Copy))
	if err != nil {
		return nil, fault.New(fault.IOError, "the copy of the archive's member is gone: %v", withoutPath(err))
	}
	return copyStore{file, file}, nil
}

// copyStore reads copies, which nothing else writes. Only a window has its size.
type copyStore struct {
	file *os.File
	io.Closer
}

func (s copyStore) size() (int64, error) { return toEnd, nil }

func (s copyStore) verify() error { return nil }

func (s copyStore) readSome(p []byte, off int64) (int, error) {
	n, err := s.file.ReadAt(p, off)
	if n > 0 || err == nil {
		return n, nil
	}
	return 0, readError(err)
}
