package source

import (
	"cmp"
	"errors"
	"io"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// An argument such as /data/*.zip/stops.txt names members of archives, which any kind of source can hold.
//
// A member's stored bytes are a range of its archive. If that can only be read from its start, as a compressed
// tar can, the one pass that lists it also copies the members that are wanted. All then cost the same to reach.

// archiveSuffixes tell where an argument enters an archive. The content tells its format.
var archiveSuffixes = []string{
	".zip", ".tar", ".tar.gz", ".tgz", ".tar.zst", ".tzst", ".tar.xz", ".txz", ".tar.bz2", ".tbz2", ".tbz",
}

// longestName is how many bytes a member's name may have.
const longestName = 4096

// entry says where a member's stored bytes are. A plan carries its JSON.
type entry struct {
	Archive *File     `json:"archive"`
	Offset  int64     `json:"offset"` // in Archive, or in the copy
	Copied  bool      `json:"copied,omitempty"`
	Copy    exactName `json:"copy,omitempty"` // the path of a copy that other processes can read
	Zip     *zipEntry `json:"zip,omitempty"`

	copies *copies // in the process that made the copy
}

// noMember says that archives were read, and had no member to give.
type noMember struct{ error }

func (e noMember) Unwrap() error { return e.error }

func hasArchiveSuffix(path string) bool {
	path = strings.ToLower(path)
	return slices.ContainsFunc(archiveSuffixes, func(suffix string) bool { return strings.HasSuffix(path, suffix) })
}

// listWithMembers lists what arg names, whether a name like feed.zip in it is that of an archive or of a folder.
func (l *Lister) listWithMembers(arg string) (files []*File, err error) {
	before, path, after := cutPath(arg)
	var inArchives error
	for at := range len(path) {
		if path[at] != '/' || !hasArchiveSuffix(path[:at]) {
			continue
		}
		members, err := l.membersBelow(before+path[:at]+after, path[at+1:])
		// One archive leaves no other meaning, but a glob may match archives and folders alike.
		isOne := !isPattern(path[:at]) || kindOf(arg) == web{}
		_, wasArchive := errors.AsType[noMember](err)
		switch {
		case isOne && (len(members) > 0 || wasArchive):
			return members, err
		case err != nil && !isNothing(err):
			return nil, err
		}
		files = append(files, members...)
		inArchives = cmp.Or(inArchives, err)
	}
	plain, err := kindOf(arg).list(arg)
	if err == nil && inArchives != nil && kindOf(arg) == (web{}) {
		err = plain[0].Identify() // its listing asks the server nothing
	}
	switch {
	case err == nil || isNothing(err) && len(files) > 0:
		return append(files, plain...), nil
	case isNothing(err) && inArchives != nil:
		return nil, inArchives
	}
	return nil, err
}

func isNothing(err error) bool { return fault.From(err).Code == fault.UndefinedFile }

// membersBelow returns the members that a pattern names in the archives of an argument.
// If that is no archive but a folder, there are none and there is no error.
func (l *Lister) membersBelow(arg, pattern string) (members []*File, err error) {
	// Listing a directory would fail on any file in it that cannot be read.
	if info, err := os.Stat(arg); !IsURL(arg) && err == nil && info.IsDir() {
		return nil, nil
	}
	archives, err := kindOf(arg).list(arg)
	if err != nil {
		if isNothing(err) {
			return nil, nil
		}
		return nil, err
	}
	if unescaped, err := url.PathUnescape(pattern); err == nil && kindOf(arg) == (web{}) {
		pattern = unescaped
	}
	var none error
	for _, archive := range archives {
		if strings.HasPrefix(archive.Path, arg+"/") { // arg is a folder of a bucket
			continue
		}
		found, err := l.members(archive, pattern)
		if err != nil && !isNothing(err) {
			return nil, fault.InFile(archive.Path, err)
		}
		members = append(members, found...)
		none = cmp.Or(none, err)
	}
	if len(members) == 0 {
		return nil, none
	}
	return members, nil
}

// members returns those of an archive that a pattern names.
func (l *Lister) members(archive *File, pattern string) ([]*File, error) {
	s := newSelector(pattern)
	if err := l.scan(archive, s.offer); err != nil {
		return nil, fault.InFile(archive.Path, err)
	}
	members, e := s.selected(archive.Path+"/", "member of the archive")
	if e != nil {
		return nil, noMember{e}
	}
	seen := map[string]bool{}
	for _, m := range members {
		if seen[m.Path] {
			return nil, fault.InFile(m.Path, fault.New(fault.BadFormat, "the archive has two members of this name").
				WithHint("Unpack the archive, and load the one that is meant."))
		}
		seen[m.Path] = true
	}
	return members, nil
}

// offerFunc is shown each name in an archive, and calls file if it wants that member.
type offerFunc func(name string, file func() (*File, error)) error

// scan offers the members of an archive.
func (l *Lister) scan(archive *File, offer offerFunc) error {
	if err := archive.Identify(); err != nil {
		return err
	}
	defer archive.dropFront()
	defer func() { _ = archive.Close() }() // nothing was written
	archive.Compression = ""
	head, err := archive.head()
	if err != nil {
		return err
	}
	format := compressionOf(head)
	if format == "zip" {
		return l.scanZip(archive, offer)
	}
	if !isTar(head) { // whose first name may start like anything
		archive.Compression = format
	}
	return l.scanTar(archive, offer)
}

// memberName removes the //, ./ and ../ that writers keep from their arguments, and that no wildcard would match.
func memberName(name string) (string, error) {
	if len(name) > longestName {
		return "", fault.New(fault.LimitExceeded, "the archive has a name of more than %d bytes", longestName).
			WithHint(hintUnpack)
	}
	plain := path.Clean("/" + name)[1:]
	if strings.HasSuffix(name, "/") { // a folder
		plain += "/"
	}
	return plain, nil
}

func tooManyEntries() *fault.Error {
	return fault.New(fault.LimitExceeded, "the archive has more than %d entries", mostEntries).WithHint(hintUnpack)
}

// openMember returns the stored bytes of a member.
func (f *File) openMember() (store, error) {
	e := f.entry
	if e.Copied {
		s, err := e.openCopy()
		return window{s, e.Offset, f.Size}, err
	}
	s, err := e.Archive.openStored()
	if r, isRemote := s.(*remoteStore); isRemote {
		r.limit = e.Offset + f.Size
	}
	return window{s, e.Offset, f.Size}, err
}

// window is a range of a store.
type window struct {
	store
	start, length int64
}

func (w window) size() (int64, error) { return w.length, nil }

func (w window) readSome(p []byte, off int64) (int, error) {
	if off >= w.length {
		return 0, io.EOF
	}
	n, err := w.store.readSome(p[:min(int64(len(p)), w.length-off)], w.start+off)
	if errors.Is(err, io.EOF) {
		err = changed("cut short")
	}
	return n, err
}
