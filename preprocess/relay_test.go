package preprocess

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// streamOn returns all that a Stream writes and reports with a number of cores.
func streamOn(t *testing.T, cores int, binary bool, dir string, given map[string]any) string {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	options, err := ParseOptions(given)
	must(t, err)
	target, err := ParseSchema(splitSchema)
	must(t, err)
	var out bytes.Buffer
	err = (&Stream{Out: &out, Binary: binary}).Write([]string{dir}, options, target)
	if err != nil {
		return err.Error()
	}
	return out.String()
}

func TestSeveralCoresWriteWhatOneDoes(t *testing.T) {
	cases := splitCases()
	for i, bad := range []string{"x,a\n", "1,a,b,c,d\n", "1,\"open\n"} {
		cases = append(cases, splitCase{name: fmt.Sprintf("bad%d.csv", i), content: "id,note\n" + numbered("%d,a\n", 200) + bad + numbered("%d,b\n", 200)})
	}
	for _, c := range cases {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "1"+c.name), []byte(c.content), 0o600))
		if !strings.HasSuffix(c.name, ".gz") {
			must(t, os.WriteFile(filepath.Join(dir, "2"+c.name+".gz"), []byte(gzipped(c.content)), 0o600))
		}
		for size := 1; size < len(c.content); size += 1 + 2*size {
			given := map[string]any{"line_column": "line", "chunk_size": fmt.Sprint(size)}
			for name, value := range c.options {
				given[name] = value
			}
			for _, binary := range []bool{false, true} {
				if got, want := streamOn(t, 3, binary, dir, given), streamOn(t, 1, binary, dir, given); got != want {
					t.Fatalf("%s in chunks of %d:\n got %q\nwant %q", c.name, size, got, want)
				}
			}
		}
	}
}
