package main

import (
	"io"
	"os"
	"strings"
	"testing"
)

func wantAll(t *testing.T, output string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(output, want) {
			t.Errorf("no %q in:\n%s", want, output)
		}
	}
}

func TestCompareWithCopy(t *testing.T) {
	var out strings.Builder
	if err := compareWithCopy(t.Context(), &out, 0.01); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	wantAll(t, out.String(), "The rows are equal: 12000 in each table", "plain COPY", "pgchute.load")
}

func TestOwnFileThatIsPrivateAndOddlyNamed(t *testing.T) {
	const name = `it's "my" $HOME file.csv`
	t.Chdir(t.TempDir())
	if err := os.WriteFile(name, []byte("id,note\n1,\"two\nlines\"\n2,\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := loadOwnFile(t.Context(), &out, name, `{"header": true}`); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	wantAll(t, out.String(), "note   | text", "count\n2\n", `two\nlines`, "(null)")
}

func TestOwnFileRefusals(t *testing.T) {
	for _, c := range []struct{ file, options, want string }{
		{"missing.csv", "", "missing.csv: no such file"},
		{".", "", "is a directory"},
		{"main.go", "header=true", "must be a JSON object"},
	} {
		if err := loadOwnFile(t.Context(), io.Discard, c.file, c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q with %q: got %v, want %q", c.file, c.options, err, c.want)
		}
	}
}
