package dist

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// wantNotices checks the notices under prefix against the binary's own record of what was linked into it.
func wantNotices(t *testing.T, prefix, arch string) {
	t.Helper()
	const file = "share/doc/pgchute/THIRD-PARTY-NOTICES"
	wantReadable(t, prefix, file)
	notices, err := os.ReadFile(filepath.Join(prefix, file))
	must(t, err)
	build, err := buildinfo.ReadFile(filepath.Join(prefix, "bin/pgchute"))
	must(t, err)

	wanted := []string{
		"for linux/" + arch,
		"\nThe Go standard library and runtime, " + build.GoVersion + ": LICENSE\n",
		"Jack Christensen", // from the text of pgx's licence
	}
	for _, module := range build.Deps {
		wanted = append(wanted, "\n"+module.Path+" "+module.Version+": ")
		if strings.Contains(module.Path, "blackfriday") {
			t.Error("the man page's Markdown parser is linked in, which slows every start")
		}
	}
	for _, text := range wanted {
		if !strings.Contains(string(notices), text) {
			t.Errorf("the notices lack %q", text)
		}
	}
}

func TestNoticesFollowWhatIsLinked(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my app")
	for name, content := range map[string]string{
		"go.mod": `module example.invalid/app
			require (
				example.invalid/good v1.0.0
				example.invalid/bare v1.0.0
			)
			replace example.invalid/good => ./good
			replace example.invalid/bare => ./bare`,
		"main.go":       `package main; import _ "example.invalid/good/copied/deep"; func main() {}`,
		"main_arm64.go": `package main; import _ "example.invalid/bare"`,

		"good/go.mod":              "module example.invalid/good",
		"good/License.md":          "terms of the module",
		"good/NOTICE":              "credits of the module",
		"good/copied/COPYING":      "terms of the copied code",
		"good/copied/deep/deep.go": "package deep",
		"good/unused/LICENSE":      "not linked",

		"bare/go.mod":     "module example.invalid/bare",
		"bare/NOTICE":     "credits, but no terms",
		"bare/license.go": "package bare",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content+"\n"), 0o644))
	}
	script, err := filepath.Abs(checkout + "/extension-scripts/packaging/notices")
	must(t, err)

	notices := run(t, dir, "env", "GOARCH=amd64", script, ".")
	for text, want := range map[string]bool{
		"terms of the module":      true,
		"credits of the module":    true,
		"terms of the copied code": true,
		"The Go Authors":           true,
		"not linked":               false,
		"example.invalid/bare":     false,
		"example.invalid/app":      false,
	} {
		if strings.Contains(notices, text) != want {
			t.Errorf("%q in the notices: got %t", text, !want)
		}
	}

	unlicensed := exec.Command("env", "GOARCH=arm64", script, ".")
	unlicensed.Dir = dir
	out, err := unlicensed.CombinedOutput()
	if err == nil || !strings.Contains(string(out), "example.invalid/bare v1.0.0 is linked in, but has no licence") {
		t.Errorf("with a module that has no licence, got %v:\n%s", err, out)
	}
}
