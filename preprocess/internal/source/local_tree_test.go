package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

func enterLake(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range strings.Fields("lake/a.csv lake/_SUCCESS lake/y/b.csv lake/y/m/c.csv lake/y/m/d.txt " +
		"lake/y/_e.csv lake/y/.f.csv lake/_tmp/g.csv lake/y/.git/h.csv beside.csv far/i.csv " +
		"_top/x/j.csv spark/_SUCCESS spark/k=1/l.csv") {
		check(os.MkdirAll(filepath.Dir(path), 0o700))
		check(os.WriteFile(path, nil, 0o600))
	}
}

func TestDoubleStar(t *testing.T) {
	enterLake(t)
	const all = "lake/a.csv lake/y/b.csv lake/y/m/c.csv"
	for pattern, want := range map[string]string{
		"lake/**/*.csv":      all,
		"lake/**/**/*.csv":   all,
		"lake/**":            all + " lake/y/m/d.txt",
		"lake/**/*/**/*.csv": "lake/y/b.csv lake/y/m/c.csv",
		"lake/**/m/*.csv":    "lake/y/m/c.csv",
		"lake/**/_*.csv":     "lake/y/_e.csv",
		"l*/**/a.csv":        "lake/a.csv",
		"**/c.csv":           "lake/y/m/c.csv",
		"_top/**/*.csv":      "_top/x/j.csv",
		"lake/**.csv":        "lake/a.csv",
	} {
		wantText(t, strings.Join(must(Expand([]string{pattern})), " "), want)
	}
	for _, pattern := range []string{"lake/**/*.json", "none/**/*.csv"} {
		_, err := Expand([]string{pattern})
		wantFault(t, err, fault.UndefinedFile, "no file matches")
	}
}

func TestDoubleStarTakesEachFolderOnce(t *testing.T) {
	enterLake(t)
	for link, target := range map[string]string{
		"lake/latest": "y/m", "lake/y/self": ".", "lake/y/m/top": "../..", "lake/above": "..", "lake/root": "/",
		"lake/near": "../far", "lake/near2": "../far", "far/back": "../lake",
	} {
		check(os.Symlink(target, link))
	}
	got := must(Expand([]string{"lake/**/*.csv"}))
	wantText(t, strings.Join(got, " "), "lake/a.csv lake/near/i.csv lake/y/b.csv lake/y/m/c.csv")

	check(os.Symlink("gone", "lake/y/dangling"))
	_, err := Expand([]string{"lake/**/*.csv"})
	wantFault(t, err, fault.IOError, "gone")
}

func TestDirectoryWithOnlySubfolders(t *testing.T) {
	enterLake(t)
	for _, dir := range []string{"_top", "spark"} {
		_, err := Expand([]string{dir})
		wantFault(t, err, fault.UndefinedFile, dir+"/**/*")
		check(UnlessEmpty(dir, err))
	}
}
