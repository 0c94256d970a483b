package emit_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/emit"
	"github.com/pgchute/pgchute/preprocess/internal/fixture"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
)

// streamOn returns all that a Stream writes and reports with a number of cores.
func streamOn(t *testing.T, cores int, binary bool, dir string, given map[string]any) string {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	o, err := options.Parse(given)
	fixture.Must(t, err)
	target, err := plan.ParseSchema(fixture.Schema)
	fixture.Must(t, err)
	var out bytes.Buffer
	err = (&emit.Stream{Out: &out, Binary: binary}).Write([]string{dir}, o, target)
	if err != nil {
		return err.Error()
	}
	return out.String()
}

func TestSeveralCoresWriteWhatOneDoes(t *testing.T) {
	cases := fixture.Cases()
	for i, bad := range []string{"x,a\n", "1,a,b,c,d\n", "1,\"open\n"} {
		cases = append(cases, fixture.Case{Name: fmt.Sprintf("bad%d.csv", i),
			Content: "id,note\n" + fixture.Numbered("%d,a\n", 200) + bad + fixture.Numbered("%d,b\n", 200)})
	}
	for _, c := range cases {
		dir := t.TempDir()
		fixture.Must(t, os.WriteFile(filepath.Join(dir, "1"+c.Name), []byte(c.Content), 0o600))
		if !strings.HasSuffix(c.Name, ".gz") {
			fixture.Must(t, os.WriteFile(filepath.Join(dir, "2"+c.Name+".gz"), []byte(fixture.Gzipped(c.Content)),
				0o600))
		}
		for size := 1; size < len(c.Content); size += 1 + 2*size {
			given := c.WithLine()
			given["chunk_size"] = fmt.Sprint(size)
			for _, binary := range []bool{false, true} {
				if got, want := streamOn(t, 3, binary, dir, given), streamOn(t, 1, binary, dir, given); got != want {
					t.Fatalf("%s in chunks of %d:\n got %q\nwant %q", c.Name, size, got, want)
				}
			}
		}
	}
}
