package source

import (
	"cmp"
	"sync"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// Verify fails if f may no longer hold what Inspect saw.
func (f *File) Verify() error {
	s, err := f.origin().openStore(false)
	if err != nil {
		return err
	}
	defer s.Close()
	if r, isRemote := s.(*remoteStore); isRemote { // opening any other has checked it
		r.unverified = true
		return r.verify()
	}
	return nil
}

// origin returns the archive of a member, or else f.
func (f *File) origin() *File {
	if f.entry != nil {
		return f.entry.Archive
	}
	return f
}

// Verify fails if any of files has changed. It looks at each archive once, and passes over pipes.
func Verify(files []*File) error {
	var remote []*File
	var archive string
	for _, f := range files {
		if f.entry != nil && f.entry.Archive.Path == archive {
			continue
		}
		if f.entry != nil {
			archive = f.entry.Archive.Path
		}
		if f = f.origin(); f.object != nil {
			remote = append(remote, f)
		} else if f.Stored() {
			if err := f.Verify(); err != nil {
				return fault.InFile(f.Path, err)
			}
		}
	}
	return verifySideBySide(remote)
}

func verifySideBySide(files []*File) error {
	var errs [mostRequests]error
	var requests sync.WaitGroup
	for lane := range min(mostRequests, len(files)) {
		requests.Go(func() {
			for i := lane; i < len(files) && errs[lane] == nil; i += mostRequests {
				errs[lane] = fault.InFile(files[i].Path, files[i].Verify())
			}
		})
	}
	requests.Wait()
	return cmp.Or(errs[:]...)
}
