package source

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// sample is the content of every compressed fixture.
const sample = "id,name\n1,Zoë\n2,Ann\n"

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func writeFile(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Expand returns the paths that arguments name.
func Expand(args []string) (paths []string, err error) {
	var l Lister
	defer l.Close()
	for _, arg := range args {
		files, err := l.List(arg)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			paths = append(paths, f.Path)
		}
	}
	return paths, nil
}

// inspectStream is Inspect for a stream that delivers r.
func inspectStream(r io.Reader, c Config) (*File, error) {
	f := &File{Path: "-", Stream: true, stream: &recording{src: io.NopCloser(r)}}
	return f, f.inspectContent(c)
}

func readAll(r io.ReadCloser, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer func() { check(r.Close()) }()
	data, err := io.ReadAll(r)
	return string(data), err
}

// load inspects and reads content as a stream.
func load(content string, c Config) (string, error) {
	f, err := inspectStream(strings.NewReader(content), c)
	defer func() { check(f.Close()) }()
	if err != nil {
		return "", err
	}
	return readAll(f.OpenLast())
}

// carried returns f as another process would get it.
func carried(f *File) *File {
	other := new(File)
	check(json.Unmarshal(must(json.Marshal(f)), other))
	return other
}

// wantFault checks the code of err, and that its message or hint mentions something.
func wantFault(t *testing.T, err error, code, mention string) {
	t.Helper()
	e := asFault(err)
	if e == nil || e.Code != code || !strings.Contains(e.Message+" "+e.Hint, mention) {
		t.Errorf("got %#v, want SQLSTATE %s mentioning %q", err, code, mention)
	}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %.200q (%d bytes), want %.200q (%d bytes)", got, len(got), want, len(want))
	}
}
