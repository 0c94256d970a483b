package source

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// anyFolders is the part of a pattern that stands for any number of folders, or none.
const anyFolders = "**"

// markers start the names that are left out below anyFolders, such as .git, _temporary and _SUCCESS.
const markers = "._"

// globTree applies the rest of a pattern to root and to every folder below it.
func globTree(root string, rest []string) ([]string, error) {
	// A second ** or separator adds nothing.
	for len(rest) > 0 && (rest[0] == anyFolders || rest[0] == "") {
		rest = rest[1:]
	}
	if len(rest) == 0 {
		rest = []string{"*"}
	}
	folders, err := foldersFrom(root)
	if err != nil {
		return nil, err
	}
	var found []string
	for _, folder := range folders {
		files, err := glob(folder, rest, markers)
		if err != nil {
			return nil, err
		}
		found = append(found, files...)
	}
	return found, nil
}

// foldersFrom lists root and the folders below it, each once however many links lead to it.
// Like root, each is empty or ends in a separator.
func foldersFrom(root string) (folders []string, err error) {
	top, err := realPath(root)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	// Links wait until the folders have been walked, so that a folder keeps its own name.
	direct := []string{root}
	var linked []string
	for len(direct)+len(linked) > 0 {
		if len(direct) == 0 {
			direct, linked = linked, nil
		}
		folder := direct[0]
		direct = direct[1:]
		resolved, err := realPath(folder)
		if err != nil {
			return nil, err
		}
		// A link to a folder above root is a loop too, and would bring in the files beside root.
		isAbove := resolved != top && strings.HasPrefix(top, resolved)
		if seen[resolved] || isAbove {
			continue
		}
		seen[resolved] = true
		folders = append(folders, folder)
		subfolders, links, err := foldersIn(folder)
		if err != nil {
			return nil, err
		}
		direct = append(direct, subfolders...)
		linked = append(linked, links...)
	}
	return folders, nil
}

// foldersIn returns the folders in dir, and the symbolic links in it that lead to one.
func foldersIn(dir string) (folders, links []string, err error) {
	entries, err := os.ReadDir(cmp.Or(dir, "."))
	if err != nil {
		return nil, nil, unresolved(cmp.Or(dir, "."), err)
	}
	for _, entry := range entries {
		path := dir + entry.Name()
		switch {
		case strings.ContainsAny(entry.Name()[:1], markers):
		case entry.IsDir():
			folders = append(folders, path+separator)
		case entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0: // a junction of Windows is irregular
			info, err := follow(path)
			if err != nil {
				return nil, nil, err
			}
			if info.IsDir() {
				links = append(links, path+separator)
			}
		}
	}
	return folders, links, nil
}

// withoutAliases keeps the first of the paths that name one entry of one folder.
func withoutAliases(paths []string) (kept []string, err error) {
	resolved := map[string]string{}
	seen := map[string]bool{}
	for _, path := range paths {
		dir, name := filepath.Split(path)
		if resolved[dir] == "" {
			if resolved[dir], err = realPath(dir); err != nil {
				return nil, err
			}
		}
		if !seen[resolved[dir]+name] {
			seen[resolved[dir]+name] = true
			kept = append(kept, path)
		}
	}
	return kept, nil
}

// realPath returns the absolute path of dir, with no links in it and a separator at its end.
func realPath(dir string) (string, error) {
	path := dir
	if !filepath.IsAbs(dir) {
		current, err := os.Getwd()
		if err != nil {
			return "", unresolved(dir, err)
		}
		path = current + separator + dir // filepath.Join would take ".." before the links
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", unresolved(dir, err)
	}
	return strings.TrimSuffix(path, separator) + separator, nil
}

// unresolved is accessError for a folder that was there a moment ago, and so must not pass for an empty one.
func unresolved(dir string, err error) *fault.Error {
	if !isAbsent(err) {
		return accessError(dir, err)
	}
	e := changed("removed")
	e.File = dir
	return e
}

// refuseOnlyFolders fails if the data of dir, which has the given files, can only be in its subfolders.
func refuseOnlyFolders(arg, dir string, files []string) error {
	if slices.ContainsFunc(files, func(path string) bool { return !isEmptyMarker(path) }) {
		return nil
	}
	folders, links, err := foldersIn(dir)
	if err != nil || len(folders)+len(links) == 0 {
		return err
	}
	return notFound(arg, "the directory holds no file of data but has subfolders, which only a pattern with ** reads").
		WithHint("Give %s, or a narrower pattern such as %s.", dir+"**/*", dir+"**/*.csv")
}

// isEmptyMarker knows the likes of _SUCCESS, which some writers leave beside their folders.
func isEmptyMarker(path string) bool {
	if !strings.ContainsAny(filepath.Base(path)[:1], markers) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Size() == 0
}
