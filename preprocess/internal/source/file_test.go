package source

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

func appendTo(path, more string) {
	file := must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
	must(file.WriteString(more))
	check(file.Close())
}

func TestChangeIsSeenOnOpenAndAtTheEnd(t *testing.T) {
	changes := map[string]func(path string){
		"extended":  func(path string) { appendTo(path, "x") },
		"cut short": func(path string) { check(os.Truncate(path, 12)) },
		"modified":  func(path string) { check(os.Chtimes(path, time.Time{}, time.Unix(1, 0))) },
		"removed":   func(path string) { check(os.Remove(path)) },
		"replaced": func(path string) {
			check(os.WriteFile(path+"2", must(os.ReadFile(path)), 0o600))
			check(os.Chtimes(path+"2", time.Time{}, must(os.Stat(path)).ModTime()))
			check(os.Rename(path+"2", path))
		},
	}
	contents := compressedSamples()
	contents["plain"], contents["UTF-16"] = sample, "\xff\xfe"+utf16LE(sample)
	for how, change := range changes {
		for _, content := range contents {
			f := carried(must(Inspect(writeFile(t, "a", content), Config{})))
			r := must(f.Open())
			change(f.Path)
			_, err := readAll(r, nil)
			wantFault(t, err, fault.FileChanged, how)
			_, err = f.Open()
			wantFault(t, err, fault.FileChanged, how)
		}
		f := must(Inspect(writeFile(t, "a", sample), Config{}))
		r := must(f.OpenRaw(1, 3))
		change(f.Path)
		_, err := readAll(r, nil)
		wantFault(t, err, fault.FileChanged, how)
	}
}

func TestGrowingFile(t *testing.T) {
	f := carried(must(Inspect(writeFile(t, "log", sample), Config{Growing: true})))
	appendTo(f.Path, "3,")
	wantText(t, must(readAll(f.Open())), sample)

	check(os.WriteFile(f.Path, []byte("rotated\n"+sample), 0o600))
	_, err := f.Open()
	wantFault(t, err, fault.FileChanged, "rewritten")
}

func TestRanges(t *testing.T) {
	f := must(Inspect(writeFile(t, "a", "a\n\xe9\x80\nc\n"), Config{Encoding: "cp1252"}))
	wantText(t, must(readAll(f.OpenRaw(2, 5))), "\xe9\x80\n")
	wantText(t, must(readAll(f.OpenRange(2, 5))), "é€\n")
	wantText(t, must(readAll(f.OpenRange(5, 99))), "c\n")
	wantText(t, must(readAll(f.OpenRange(7, 7))), "")
	_, err := f.OpenRaw(8, 9)
	wantFault(t, err, fault.BadOption, "not within")

	for encoding, want := range map[string]bool{"UTF8": true, "SQL_ASCII": true, "EUC_JP": true,
		"SJIS": false, "GBK": false, "GB18030": false, "UHC": false, "BIG5": false, "UTF16LE": false} {
		f := must(Inspect(f.Path, Config{Encoding: encoding}))
		if _, err := readAll(f.OpenRaw(0, 1)); f.Splittable() != want || (err == nil) != want {
			t.Errorf("%s: Splittable is %v and OpenRaw gives %v", encoding, f.Splittable(), err)
		}
	}
}

func TestPlainReadsDoNotAllocate(t *testing.T) {
	r := must(must(Inspect(writeFile(t, "a", strings.Repeat(sample, 100)), Config{})).Open())
	defer func() { check(r.Close()) }()
	buf := make([]byte, 10)
	if n := testing.AllocsPerRun(100, func() { must(r.Read(buf)) }); n > 0 {
		t.Errorf("%v allocations per Read", n)
	}
}

func TestName(t *testing.T) {
	for path, want := range map[string]string{"d/a.csv.GZ": "a.csv", "a.json.zst": "a.json", "a.tsv": "a.tsv", "-": "-"} {
		wantText(t, (&File{Path: path}).Name(), want)
	}
}

func TestJSONKeepsEveryField(t *testing.T) {
	for _, name := range []string{"é<\"", "caf\xe9"} {
		f := File{
			Path: name, Size: 1, ModTime: 2, Inode: 1 << 63, Device: 4, Compression: "zip", Encoding: "UTF8", BOM: 3,
			Stream: true, ChecksumMask: 1 << 63, growing: true, headSum: 5, member: name + "m", spool: name + "s",
		}
		if got := *carried(&f); got != f {
			t.Errorf("got %+v, want %+v", got, f)
		}
	}
}

func TestInspectFailures(t *testing.T) {
	dir := t.TempDir()
	_, err := Inspect(filepath.Join(dir, "none"), Config{})
	wantFault(t, err, fault.UndefinedFile, CurrentUser())
	_, err = Inspect(dir, Config{})
	wantFault(t, err, fault.IOError, "directory")
}

// longText is more than a recording keeps in memory.
func longText() string {
	data := make([]byte, recordInMemory+300_000)
	must(rand.NewChaCha8([32]byte{}).Read(data))
	return sample + string(data)
}

func TestStreamIsReplayed(t *testing.T) {
	temp, text := t.TempDir(), longText()
	t.Setenv("TMPDIR", temp)
	f := must(inspectStream(iotest.DataErrReader(strings.NewReader(text)), Config{}))
	defer func() { check(f.Close()) }()
	for _, n := range []int{10, recordInMemory + 1000, recordInMemory - 1, recordInMemory + 2000} {
		wantText(t, string(must(io.ReadAll(io.LimitReader(must(f.Open()), int64(n))))), text[:n])
	}
	if left := must(os.ReadDir(temp)); len(left) > 0 {
		t.Errorf("a crash would leave %v behind", left)
	}
	wantText(t, must(readAll(f.OpenLast())), text)
	_, err := f.Open()
	wantFault(t, err, fault.IOError, "again")
	_, err = carried(f).Open()
	wantFault(t, err, fault.NotSupported, "stream")
}

func TestOnlyRecordingNeedsDisk(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "none"))
	text := longText()
	f := must(inspectStream(strings.NewReader(text), Config{}))
	wantText(t, must(readAll(f.OpenLast())), text)
	if f.stream.recorded > headSize {
		t.Errorf("recorded %d bytes", f.stream.recorded)
	}
	_, err := readAll(must(inspectStream(strings.NewReader(text), Config{})).Open())
	wantFault(t, err, fault.IOError, "TMPDIR")
}

func TestStreamErrorIsNotAnEnd(t *testing.T) {
	for _, content := range []string{strings.Repeat(sample, 100), gzipped(strings.Repeat(sample, 100))} {
		f, err := inspectStream(io.MultiReader(strings.NewReader(content), iotest.ErrReader(errors.New("broken"))),
			Config{Encoding: "LATIN1"})
		if err == nil {
			_, err = readAll(f.Open())
		}
		wantFault(t, err, fault.IOError, "broken")
	}
}

func TestSpool(t *testing.T) {
	text := strings.Repeat(sample, 1000)
	for content, splittable := range map[string]bool{text: true, gzipped(text): false, zipped(text, "a"): false} {
		f := must(inspectStream(strings.NewReader(content), Config{}))
		check(f.Spool(t.TempDir()))
		check(f.Close())
		f = carried(f)
		if f.Path != "-" || f.Size != int64(len(content)) || f.Splittable() != splittable {
			t.Errorf("got %+v", f)
		}
		wantText(t, must(readAll(f.Open())), text)
	}
}
