package source

import (
	"errors"
	"slices"
	"strings"
)

// kind is one kind of source. It deals in bytes as they are stored, and knows nothing of their content.
type kind interface {
	// list returns the files that an argument names, in any order. They need have only their Path.
	list(arg string) ([]*File, error)
	// checkFolder fails if the place in which list looks for arg does not exist.
	checkFolder(arg string) error
	// identify gives f its fingerprint: the size, and whatever else shows a change.
	identify(f *File) error
	// open returns the bytes of f, of which any range can be read. It fails if the fingerprint has changed.
	open(f *File) (store, error)
}

// kindOf returns the kind of source that an argument or a path names. The members of an archive are no kind of
// their own, since any kind can hold an archive.
func kindOf(arg string) kind {
	scheme, _, isURL := cutScheme(arg)
	if !isURL {
		return local{}
	}
	if strings.EqualFold(scheme, "s3") {
		return s3Store{}
	}
	return web{}
}

func (f *File) kind() kind {
	if f.spool != "" {
		return local{}
	}
	return kindOf(f.Path)
}

// Lister finds the files that arguments name. The zero value is ready to use.
type Lister struct {
	// Spool is a folder for the members that have to be copied out of their archive, where other processes can read
	// them. The owner of the folder removes it. Without one they go to a temporary file, which lasts until Close.
	Spool string

	copies *copies
}

// List returns the files of an argument, in bytewise order. They have yet to be inspected.
//
// fault.UndefinedFile means only that the argument found nothing, which a
// caller may allow. Whatever could hide a file, such as an unreadable
// directory or a dangling link, has another code.
func (l *Lister) List(arg string) ([]*File, error) {
	files, err := l.listWithMembers(arg)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(files, func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	return files, nil
}

// Close releases the copies of members. l may be nil.
func (l *Lister) Close() {
	if l != nil && l.copies != nil {
		l.copies.close()
	}
}

// UnlessEmpty takes the error of listing arg, and returns nil if it says only
// that an existing directory had nothing to give. A missing directory is more
// likely a typing mistake, or a disk that is not mounted.
func UnlessEmpty(arg string, err error) error {
	if _, isInArchive := errors.AsType[noMember](err); isInArchive {
		return nil
	}
	if !isNothing(err) {
		return err
	}
	return kindOf(arg).checkFolder(arg)
}
