package source

import (
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// kind is one kind of source. It deals in bytes as they are stored, and knows nothing of their content.
type kind interface {
	// list returns the paths of the files that an argument names, in any order.
	list(arg string) ([]string, error)
	// checkFolder fails if the place in which list looks for arg does not exist.
	checkFolder(arg string) error
	// identify gives f, which has only its Path, the size and whatever else shows a change: its fingerprint.
	identify(f *File) error
	// open returns the bytes of f, of which any range can be read. It fails if the fingerprint has changed.
	open(f *File) (store, error)
}

// kindOf returns the kind of source that an argument or a path names.
func kindOf(string) kind { return local{} }

func (f *File) kind() kind { return kindOf(f.Path) }

// Expand turns arguments into paths, in bytewise order within each argument.
//
// fault.UndefinedFile means only that an argument found nothing, which a
// caller may allow. Whatever could hide a file, such as an unreadable
// directory or a dangling link, has another code.
func Expand(args []string) ([]string, error) {
	var paths []string
	for _, arg := range args {
		found, err := kindOf(arg).list(arg)
		if err != nil {
			return nil, err
		}
		slices.Sort(found)
		paths = append(paths, found...)
	}
	return paths, nil
}

// UnlessEmpty takes the error of expanding arg, and returns nil if it says only
// that an existing directory had nothing to give. A missing directory is more
// likely a typing mistake, or a disk that is not mounted.
func UnlessEmpty(arg string, err error) error {
	if fault.From(err).Code != fault.UndefinedFile {
		return err
	}
	return kindOf(arg).checkFolder(arg)
}
