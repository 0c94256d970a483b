package source

import (
	"path"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// mostEntries is how many entries an archive may have, and how many keys one listing of a bucket.
const mostEntries = 1_000_000

// selector picks from a flat list of names, such as an archive's or a bucket's, by the rules for local files.
// A name that exists is taken literally, a folder gives the files directly in it, and anything else is a glob.
type selector struct {
	pattern string
	folder  string   // pattern as the prefix of a folder's names
	parts   []string // pattern as a glob, or nil

	exact, inFolder, matching []*File
	hasSubfolders             bool
}

func newSelector(pattern string) *selector {
	s := &selector{pattern: pattern, folder: pattern}
	if pattern != "" && !strings.HasSuffix(pattern, "/") {
		s.folder += "/"
	}
	if isPattern(pattern) {
		s.parts = strings.Split(strings.TrimSuffix(pattern, "/"), "/")
		if s.parts[len(s.parts)-1] == anyFolders {
			s.parts = append(s.parts, "*")
		} else if strings.HasSuffix(pattern, "/") {
			s.parts = nil // only folders end that way
		}
	}
	return s
}

// offer adds the file of a name, if that may be selected. It calls file only then.
func (s *selector) offer(name string, file func() (*File, error)) error {
	var list *[]*File
	below, isBelow := strings.CutPrefix(name, s.folder)
	switch {
	case name == "" || strings.HasSuffix(name, "/"): // a folder
	case name == s.pattern:
		list = &s.exact
	case isBelow && matchesName("*", strings.TrimLeft(below, "/"), "."):
		list = &s.inFolder
	case s.matches(name):
		list = &s.matching
	case isBelow && strings.Contains(below, "/") && !strings.ContainsAny(below[:1], markers):
		s.hasSubfolders = true
	}
	if list == nil {
		return nil
	}
	f, err := file()
	*list = append(*list, f)
	return err
}

// matches follows all the ways in which the glob can match at once, so that several ** cost no more than one.
func (s *selector) matches(name string) bool {
	if s.parts == nil {
		return false
	}
	// reached[i] says that the names so far match the first i parts.
	reached := make([]bool, len(s.parts)+1)
	reached[0] = true
	tree := slices.Index(s.parts, anyFolders)
	for name := range strings.SplitSeq(name, "/") {
		next := make([]bool, len(reached))
		for i, part := range s.parts {
			hidden := "."
			if 0 <= tree && tree <= i {
				hidden = markers
			}
			if name == "" { // a key of a bucket may have //, which counts as one slash
				next[i] = next[i] || reached[i]
			}
			switch {
			case !reached[i]:
			case part == anyFolders:
				reached[i+1] = true
				next[i] = next[i] || matchesName("*", name, hidden)
			default:
				next[i+1] = part == name || matchesName(part, name, hidden)
			}
		}
		reached = next
	}
	return reached[len(s.parts)]
}

// matchesName reports whether one name matches one part of a glob.
// A wildcard does not match the name's first character if that is one of hidden.
func matchesName(pattern, name, hidden string) bool {
	// A malformed pattern matches nothing, as in the shell, whose spelling [! is.
	matches, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name)
	if !matches || name == "" {
		return false
	}
	return !strings.ContainsAny(name[:1], hidden) && !isMarker(name) || pattern[0] == name[0]
}

// selected returns the files, or else an error with code fault.UndefinedFile. root is what precedes the pattern
// in the argument, and noun says what the files are.
func (s *selector) selected(root, noun string) ([]*File, *fault.Error) {
	for _, files := range [][]*File{s.exact, s.inFolder, s.matching} {
		if len(files) > 0 {
			return files, nil
		}
	}
	e := fault.New(fault.UndefinedFile, "no such %s", noun)
	if isPattern(s.pattern) {
		e.Message = "no " + noun + " matches the pattern"
	}
	if s.hasSubfolders {
		e.Message = "the folder holds no file of data but has subfolders, which only a pattern with ** reads"
		e.Hint = "Give " + root + s.folder + "**/*, or a narrower pattern such as " + root + s.folder + "**/*.csv."
	}
	e.File = root + s.pattern
	return nil, e
}
