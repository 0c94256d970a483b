package release

import (
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func mustAPI(t *testing.T, tree Tree, err error) API {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	api, err := tree.API()
	if err != nil {
		t.Fatal(err)
	}
	if len(api.Packages) == 0 {
		t.Fatalf("no public package in %s", tree)
	}
	return api
}

func TestGoNamesOfEveryReleaseRemain(t *testing.T) {
	tree, err := Current()
	current := mustAPI(t, tree, err)
	for _, r := range All {
		tree, err := r.Export(t.TempDir())
		for _, change := range Breaks(mustAPI(t, tree, err), current) {
			if !strings.HasPrefix(change, "sql.Version: had the value") {
				t.Errorf("since %s: %s", r.Version, change)
			}
		}
	}
}

func TestMissingCommitIsAnError(t *testing.T) {
	_, err := Release{"0.0.1", strings.Repeat("1", 40)}.Export(t.TempDir())
	if err == nil || !strings.Contains(err.Error(), "git fetch --unshallow") {
		t.Fatalf("got %v", err)
	}
}

// changes each give a package before and after, and the start of its one break, if it has any.
var changes = []struct{ old, current, want string }{
	{"func F(a int) {}", "func F(b int) {}; func G() {}", ""},
	{"func f() {}", "", ""},
	{"func F(interface{}) {}", "func F(any) {}", ""},
	{"type T struct{ A, b int }", "type T struct{ C, A int }", ""},
	{"type T int; func (*T) M() {}", "type T int; func (T) M() {}", ""},
	{"type I interface{ m() }", "type I interface{ m(); N() }", ""},
	{
		"type T struct{ A int }; func (T) M(*T) {}; func F([]T) {}",
		`import "m/internal/moved"; type T = moved.T; func F([]moved.T) {}`,
		"",
	},
	{"type T struct{ A, B int }", `import "m/internal/moved"; type T = moved.T`, "T.B: is gone"},
	{`import "m/internal/moved"; type T = moved.T`, "type T struct{ A int }", "internal/moved.T.M: is gone"},
	{"type t struct{ A int }; var V t", "type t struct{}; var V t", "t.A: is gone"},
	{"func F() {}", "", "F: is gone"},
	{"type T int", "", "T: is gone"},
	{"const C = 1", "", "C: is gone"},
	{"const C = 1", "const C = 2", "C: had the value 1"},
	{"const C = 1", "const C int = 1", "C: was untyped int"},
	{"const C int = 1", "var C int = 1", "C: was const"},
	{"func F(int) {}", "func F(int64) {}", "F: was func(int)"},
	{"func F(int) {}", "func F(int, ...int) {}", "F: was func(int)"},
	{"func F([]int) {}", "func F(...int) {}", "F: was func([]int)"},
	{"func F() {}", "func F() error { return nil }", "F: was func()"},
	{`import "io"; var V io.Reader`, `import "io"; var V io.Writer`, "V: was io.Reader"},
	{"var V map[string][2]int", "var V map[string][3]int", "V: was map"},
	{"var V chan int", "var V <-chan int", "V: was chan"},
	{"var V struct{ A int }", "var V struct{ B int }", "V: was struct"},
	{"type T int; type U int; func F(T) {}", "type T int; type U int; func F(U) {}", "F: was func("},
	{"type T int", "type T string", "T: was int"},
	{"type T struct{}", "type T int", "T: is no longer a struct"},
	{"type T struct{ A int }", "type T struct{ A *int }", "T.A: was int"},
	{"type T struct{ A int }", "type T struct{ u }; type u struct{ A int }", "T.A: is gone"},
	{"type T struct{ A int `json:\"a\"` }", "type T struct{ A int }", "T.A: had the JSON key"},
	{"type T struct{ a int }", "type T struct{ a []int }", "T: is no longer comparable"},
	{"type T int; func (*T) M() {}", "type T int", "T.M: is gone"},
	{"type T int; func (T) M() {}", "type T int; func (T) M(int) {}", "T.M: was func()"},
	{"type T int; func (T) M() {}", "type T int; func (*T) M() {}", "T.M: now needs a pointer"},
	{"type I interface{ M() }", "type I interface{}", "I.M: is gone"},
	{"type I interface{ M() }", "type I interface{ M(); N() }", "I: asks for more methods"},
}

// moduleOf compiles module m, with one file of declarations in each folder.
func moduleOf(t *testing.T, packages map[string]string) API {
	t.Helper()
	dir := t.TempDir()
	files := map[string]string{
		"go.mod":              "module m\ngo 1.26\n",
		"internal/moved/x.go": "package moved; type T struct{ A int }; func (T) M(*T) {}",
	}
	for folder, declarations := range packages {
		files[folder+"/x.go"] = "package x; " + declarations
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return mustAPI(t, Tree(dir), nil)
}

func TestBreaksAreToldFromHarmlessChanges(t *testing.T) {
	oldPackages := map[string]string{}
	currentPackages := map[string]string{}
	for i, change := range changes {
		oldPackages[fmt.Sprint("p", i)] = change.old
		currentPackages[fmt.Sprint("p", i)] = change.current
	}
	old := moduleOf(t, oldPackages)
	current := moduleOf(t, currentPackages)
	for i, change := range changes {
		folder := fmt.Sprint("p", i)
		alone := API{Module: "m", Packages: map[string]*types.Package{"m/" + folder: old.Packages["m/"+folder]}}
		got := Breaks(alone, current)
		if change.want == "" && got == nil {
			continue
		}
		isWanted := len(got) == 1 && strings.HasPrefix(strings.TrimPrefix(got[0], folder+"."), change.want)
		if change.want == "" || !isWanted {
			t.Errorf("from %s to %s:\n got %q\nwant %q", change.old, change.current, got, change.want)
		}
	}
}

func TestOnlyPublicPackagesMustRemain(t *testing.T) {
	old := moduleOf(t, map[string]string{"kept": "", "lost": "", "kept/internal/a": "", "tests": "", "tests/b": ""})
	current := moduleOf(t, map[string]string{"kept": ""})
	if got := Breaks(old, current); !slices.Equal(got, []string{"lost: the package is gone"}) {
		t.Fatalf("got %q", got)
	}
}
