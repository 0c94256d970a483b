package source

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// checkFolder looks for the last directory of arg that is no pattern.
func (local) checkFolder(arg string) error {
	for dir := arg; ; {
		dir, _ = filepath.Split(dir)
		if info, err := os.Stat(cmp.Or(dir, ".")); err == nil && info.IsDir() {
			return nil
		}
		if !isPattern(dir) {
			return notFound(arg, `directory "`+dir+`" does not exist`)
		}
		dir = strings.TrimRightFunc(dir, func(r rune) bool { return r == '/' || r == filepath.Separator })
	}
}

// list takes a path that exists literally, even if it holds *, ? or [. A directory or glob gives regular files,
// through symbolic links, and leaves out dotfiles unless the pattern asks for them. A ** between
// separators crosses folders, and below it names that start with _ are left out too.
func (local) list(arg string) ([]*File, error) {
	paths, err := localPaths(arg)
	files := make([]*File, len(paths))
	for i, path := range paths {
		files[i] = &File{Path: path}
	}
	return files, err
}

func localPaths(arg string) ([]string, error) {
	if arg == "-" {
		return []string{arg}, nil
	}
	if _, err := os.Lstat(arg); err != nil {
		if !isPattern(arg) {
			return nil, accessError(arg, err)
		}
		volume := filepath.VolumeName(arg)
		found, err := glob(volume, strings.Split(filepath.ToSlash(arg[len(volume):]), "/"), ".")
		if err == nil && strings.Contains(arg, anyFolders) {
			found, err = withoutAliases(found)
		}
		if err == nil && len(found) == 0 {
			err = notFound(arg, "no file matches the pattern")
		}
		return found, err
	}
	info, err := follow(arg)
	switch {
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		return []string{arg}, checkReadable(arg)
	case !info.IsDir():
		return []string{arg}, nil // opening a FIFO would disturb its writer
	}
	dir := arg
	if !os.IsPathSeparator(dir[len(dir)-1]) {
		dir += separator
	}
	names, err := list(dir, "*", ".")
	if err != nil {
		return nil, err
	}
	found, err := descend(dir, names, nil, ".")
	if err == nil {
		err = refuseOnlyFolders(arg, dir, found)
	}
	if err == nil && len(found) == 0 {
		err = notFound(arg, "the directory holds no file")
	}
	return found, err
}

const separator = string(filepath.Separator)

func isPattern(s string) bool { return strings.ContainsAny(s, "*?[") }

// glob returns the regular files that parts name below dir, which is empty or
// ends in a separator. filepath.Glob would ignore every I/O error. Paths are
// never cleaned, which would change the meaning of ".." after a link.
// A wildcard does not match a name's first character if that is one of hidden.
func glob(dir string, parts []string, hidden string) ([]string, error) {
	part, rest := parts[0], parts[1:]
	if part == "" {
		if len(rest) == 0 {
			return nil, nil
		}
		return glob(dir+separator, rest, hidden)
	}
	names := []string{part}
	switch _, err := os.Lstat(dir + part); {
	case err == nil:
	case part == anyFolders:
		return globTree(dir, rest)
	case isPattern(part):
		if names, err = list(dir, part, hidden); err != nil {
			return nil, err
		}
	case isAbsent(err):
		return nil, nil
	default:
		return nil, accessError(dir+part, err)
	}
	return descend(dir, names, rest, hidden)
}

// descend applies the rest of a pattern to some entries of dir.
func descend(dir string, names, rest []string, hidden string) ([]string, error) {
	var found []string
	for _, name := range names {
		path := dir + name
		info, err := follow(path)
		switch {
		case err != nil:
		case len(rest) == 0 && info.Mode().IsRegular():
			found, err = append(found, path), checkReadable(path)
		case len(rest) > 0 && info.IsDir():
			var below []string
			below, err = glob(path+separator, rest, hidden)
			found = append(found, below...)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// list returns the names in dir that match pattern.
func list(dir, pattern, hidden string) ([]string, error) {
	dir = cmp.Or(dir, ".")
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, accessError(dir, err)
	}
	var names []string
	for _, entry := range entries {
		if matchesName(pattern, entry.Name(), hidden) {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// isMarker reports whether name is that of a file in which Hadoop, Spark or Databricks notes the state of a folder.
func isMarker(name string) bool {
	return name == "_SUCCESS" || name == "_metadata" || name == "_common_metadata" ||
		strings.HasPrefix(name, "_committed_") || strings.HasPrefix(name, "_started_")
}

// follow is os.Stat for a directory entry that is known to exist.
func follow(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if isAbsent(err) {
		e := changed("removed")
		if target, err := os.Readlink(path); err == nil {
			e = fault.New(fault.IOError, "symbolic link points to %q, which does not exist (looked as OS user %s)",
				target, CurrentUser()).
				WithHint("Mend or remove the link.")
		}
		e.File = path
		return nil, e
	}
	if err != nil {
		return nil, accessError(path, err)
	}
	return info, nil
}

// checkReadable finds an unreadable file before any of the others is loaded.
func checkReadable(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return accessError(path, err)
	}
	_ = file.Close()
	return nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func notFound(path, what string) *fault.Error {
	e := fault.New(fault.UndefinedFile, "%s (looked as OS user %s)", what, CurrentUser())
	e.File = path
	return e
}

// accessError explains why path could not be opened or examined.
func accessError(path string, err error) *fault.Error {
	if isAbsent(err) {
		return notFound(path, "no such file or directory")
	}
	e := fault.New(fault.IOError, "could not open: %v", withoutPath(err))
	if errors.Is(err, fs.ErrPermission) {
		name := CurrentUser()
		e = fault.New(fault.NoPermission, "permission denied (looked as OS user %s)", name).
			WithHint("Let OS user %s read it and enter every directory above it.", name)
	}
	e.File = path
	return e
}

// CurrentUser returns the name of the OS user that opens files, or its number if it has no name.
func CurrentUser() string {
	if u, err := user.Current(); err == nil && u.Username != "" {
		return u.Username
	}
	return strconv.Itoa(os.Getuid())
}
