package source

import (
	"archive/tar"
	"archive/zip"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// zipOf gives each member its own name as content.
func zipOf(names ...string) string {
	var b strings.Builder
	w := zip.NewWriter(&b)
	for _, name := range names {
		must(io.WriteString(must(w.Create(name)), name))
	}
	check(w.Close())
	return b.String()
}

// tarOf is zipOf for tar.
func tarOf(names ...string) string {
	var b strings.Builder
	w := tar.NewWriter(&b)
	for _, name := range names {
		check(w.WriteHeader(&tar.Header{Name: name, Size: int64(len(name))}))
		must(io.WriteString(w, name))
	}
	check(w.Close())
	return b.String()
}

// readEach returns the content of each file that arg names, as another process reads it if it can.
func readEach(t *testing.T, arg string) (string, error) {
	l := Lister{Spool: t.TempDir()}
	defer l.Close()
	listed, err := l.List(arg)
	if err != nil {
		return "", err
	}
	var contents []string
	for f := range Ahead(listed) {
		f, err := f.Inspect(Config{})
		if err != nil {
			return "", err
		}
		defer f.Close()
		if f.Stored() {
			f = carried(f)
			check(Authorize([]*File{f}, func() (string, error) { return arg, nil }))
		}
		content, err := readAll(f.OpenLast())
		if err != nil {
			return "", err
		}
		contents = append(contents, content)
	}
	return strings.Join(contents, " "), nil
}

func TestMembersAreChosenAsFilesAre(t *testing.T) {
	names := strings.Fields("d/b.csv d/a.csv d/a.txt d/.h.csv d/_SUCCESS d/sub/c.csv d/_tmp/e.csv x[1].csv x1.csv")
	t.Chdir(t.TempDir())
	for _, name := range names {
		check(os.MkdirAll(filepath.Dir("folder.zip/"+name), 0o700))
		check(os.WriteFile("folder.zip/"+name, []byte(name), 0o600))
	}
	archives := map[string]string{"a.zip": zipOf(names...), "a.tar": tarOf(names...), "a.TGZ": gzipped(tarOf(names...))}
	for archive, content := range archives {
		check(os.WriteFile(archive, []byte(content), 0o600))
		for _, pattern := range strings.Fields("d/a.txt d d/ d/* d/.* d/[!a].* */*/c.csv ** **/*.csv d/**/_* x[1].csv") {
			want, wantErr := readEach(t, "folder.zip/"+pattern)
			got, err := readEach(t, archive+"/"+pattern)
			if got != want || err != nil || wantErr != nil {
				t.Errorf("%s/%s: got %q, %v; want %q, %v", archive, pattern, got, err, want, wantErr)
			}
		}
		_, err := readEach(t, archive+"/*.json")
		wantFault(t, err, fault.UndefinedFile, "no member of the archive matches")
		check(UnlessEmpty(archive+"/*.json", err))
		_, err = readEach(t, archive)
		wantFault(t, err, fault.NotSupported, "feed.zip/stops.txt")
	}
	wantText(t, must(readEach(t, "*.zip/x1.csv")), "x1.csv x1.csv")
}

func TestWildcardsFindMembersWithUntidyNames(t *testing.T) {
	names := []string{"d/a.csv", "d//b.csv", "d/./c.csv", "../d/d.csv", "x/../d/e.csv"}
	for archive, content := range map[string]string{"a.zip": zipOf(names...), "a.tar": tarOf(names...)} {
		for _, pattern := range []string{"/d", "/d/*.csv", "/**"} {
			wantText(t, must(readEach(t, writeFile(t, archive, content)+pattern)), strings.Join(names, " "))
		}
	}
}

func TestFolderNamedLikeAnArchiveMayHoldADanglingLink(t *testing.T) {
	t.Chdir(t.TempDir())
	check(os.Mkdir("a.zip", 0o700))
	check(os.WriteFile("a.zip/x.csv", []byte("x"), 0o600))
	check(os.Symlink("gone", "a.zip/dangling"))
	wantText(t, must(readEach(t, "a.zip/x.csv")), "x")
}

func TestMemberMayBeCompressed(t *testing.T) {
	wantText(t, must(readEach(t, writeFile(t, "a.zip", zipped(gzipped(sample), "x.csv.gz"))+"/x.csv.gz")), sample)
}

func TestMemberIsNeverUnpackedByItsName(t *testing.T) {
	path := writeFile(t, "a.tgz", gzipped(tarOf("../up.csv", "/root.csv", "./here.csv")))
	wantText(t, must(readEach(t, path+"/*.csv")), "./here.csv /root.csv ../up.csv")
	if found := must(filepath.Glob(filepath.Dir(path) + "/../*.csv")); found != nil {
		t.Errorf("unpacked %q", found)
	}
}

// A cut or a changed byte gives an error or the right content. A plain tar has no checksum of its content.
func TestDamagedArchiveIsAnError(t *testing.T) {
	names := []string{"a.csv", "b.csv"}
	archives := map[string]string{"a.zip": zipOf(names...), "a.tar": tarOf(names...), "a.tgz": gzipped(tarOf(names...))}
	for name, whole := range archives {
		path := writeFile(t, name, "")
		for at := 0; at < len(whole); at += 1 + len(whole)/100 {
			damaged := []string{whole[:at], whole[:at] + string([]byte{whole[at] ^ 0x81}) + whole[at+1:]}
			if name == "a.tar" {
				damaged = damaged[:1]
			}
			for _, content := range damaged {
				check(os.WriteFile(path, []byte(content), 0o600))
				got, err := readEach(t, path+"/*")
				// A changed name can change the order.
				isRight := got == "a.csv b.csv" || got == "b.csv a.csv"
				if err == nil && !isRight || err != nil && asFault(err) == nil {
					t.Fatalf("%s of %d bytes, damaged at %d: got %q, %v", name, len(content), at, got, err)
				}
			}
		}
	}
}

// zipClaiming returns an archive whose ZIP64 record has the given number of entries and size of the directory.
func zipClaiming(entries, directory uint64) string {
	le := binary.LittleEndian
	front := zipOf("a.csv")
	record, locator := make([]byte, 56), make([]byte, 20)
	copy(record, "PK\x06\x06")
	le.PutUint64(record[32:], entries)
	le.PutUint64(record[40:], directory)
	copy(locator, "PK\x06\x07")
	le.PutUint64(locator[8:], uint64(len(front)))
	return front + string(record) + string(locator) + zipEndMagic + strings.Repeat("\xff", 16) + "\x00\x00"
}

func tarHeader(header tar.Header) string {
	var b strings.Builder
	check(tar.NewWriter(&b).WriteHeader(&header))
	return b.String()
}

func TestArchiveIsRefused(t *testing.T) {
	link := tarHeader(tar.Header{Name: "a.csv", Typeflag: tar.TypeSymlink, Linkname: "b.csv"})
	for _, c := range []struct{ content, code, words string }{
		{zipClaiming(mostEntries+1, 100), fault.LimitExceeded, "more than 1000000 entries"},
		{zipClaiming(1, largestDirectory+1), fault.LimitExceeded, "directory has more than 128 MiB"},
		{zipOf(strings.Repeat("n", longestName+1)), fault.LimitExceeded, "name of more than 4096 bytes"},
		{gzipped(tarHeader(tar.Header{Name: "a.csv", Size: 2 << 30})), fault.LimitExceeded, "1000 times its own size"},
		{zipOf("a.csv", "a.csv"), fault.BadFormat, "two members of this name"},
		{tarOf("a.csv", "./a.csv"), fault.BadFormat, "two members of this name"},
		{tarOf("a.csv") + tarOf("b.csv"), fault.BadFormat, "followed by other bytes"},
		{link + tarOf("b.csv"), fault.NotSupported, "link"},
		{zippedRaw(zip.Store, 1, sample), fault.NotSupported, "encrypted"},
		{sample, fault.BadFormat, "no zip or tar archive"},
	} {
		_, err := readEach(t, writeFile(t, "a.zip", c.content)+"/*")
		wantFault(t, err, c.code, c.words)
	}
}

func TestChangedArchiveFailsItsMembers(t *testing.T) {
	for name, content := range map[string]string{"a.zip": zipOf("a.csv"), "a.tgz": gzipped(tarOf("a.csv"))} {
		path, l := writeFile(t, name, content), Lister{}
		members := must(l.List(path + "/a.csv"))
		check(Verify(members))
		appendTo(path, "\x00")
		wantFault(t, Verify(members), fault.FileChanged, "extended")
		l.Close()
	}
}
