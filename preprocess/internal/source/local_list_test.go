package source

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

func enterTree(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range strings.Fields("d/b.csv d/B.csv d/a.txt d/.h.csv d/sub/c.csv d/sub-2/c.csv d/.git/c.csv " +
		"x[1].csv x1.csv y[1]/z.csv hidden/.only") {
		check(os.MkdirAll(filepath.Dir(path), 0o700))
		check(os.WriteFile(path, nil, 0o600))
	}
	check(os.Symlink("b.csv", "d/link.csv"))
	check(os.Symlink("d/sub", "linked"))
}

func TestExpand(t *testing.T) {
	enterTree(t)
	for args, want := range map[string]string{
		"d":               "d/B.csv d/a.txt d/b.csv d/link.csv",
		"linked/":         "linked/c.csv",
		"d/*":             "d/B.csv d/a.txt d/b.csv d/link.csv",
		"d/[!a-z].*":      "d/B.csv",
		"d/.*":            "d/.h.csv",
		"d/*/c.csv":       "d/sub-2/c.csv d/sub/c.csv",
		"l*/../?.txt":     "linked/../a.txt",
		"x[1].csv":        "x[1].csv",
		"y[1]/*":          "y[1]/z.csv",
		"x1.csv - d/?.t*": "x1.csv - d/a.txt",
	} {
		wantText(t, strings.Join(must(Expand(strings.Fields(args))), " "), want)
	}
	dir := must(os.Getwd())
	wantText(t, must(Expand([]string{dir + "/x?.csv"}))[0], dir+"/x1.csv")
}

func TestExpandFindsNothing(t *testing.T) {
	enterTree(t)
	for _, arg := range []string{"", "none", "none/*", "*.json", "hidden", "x1.csv/*", "d/[", "d/*/"} {
		_, err := Expand([]string{"d", arg})
		wantFault(t, err, fault.UndefinedFile, "OS user "+CurrentUser())
		wantText(t, fault.From(err).File, arg)
	}
}

func TestExpandReportsWhatCouldHideAFile(t *testing.T) {
	enterTree(t)
	check(os.Symlink("gone", "d/dangling"))
	for _, arg := range []string{"d", "d/*", "d/*/c.csv", "d/dangling/*", "d/dangling"} {
		_, err := Expand([]string{arg})
		wantFault(t, err, fault.IOError, "gone")
	}
	must(Expand([]string{"d/*.csv"}))

	check(os.Symlink("loop", "loop"))
	_, err := Expand([]string{"loop/*"})
	wantFault(t, err, fault.IOError, "could not open")

	// Modes do not stop root, so the refusal is made up.
	wantFault(t, accessError("d", fs.ErrPermission), fault.NoPermission, "OS user "+CurrentUser())
}
