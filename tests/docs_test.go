package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func readDoc(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var example = regexp.MustCompile("(?s)```(sql|sh)\n(.*?)```")

// Each page's examples run in order, in a new database. /data and the working directory hold the files that they name.
func TestExamplesRun(t *testing.T) {
	const orders, extension = "CREATE TABLE orders (id int, note text)", "CREATE EXTENSION pgchute CASCADE;"
	for page, setup := range map[string]string{
		"README.md": "", "docs/sql.md": extension + orders, "docs/guarantees.md": extension + orders, "docs/history.md": extension,
		"docs/attach.md": extension + orders, "docs/scripts.md": extension + orders, "docs/replace.md": extension + orders,
		"docs/drop-folders.md": extension + orders,
		"docs/shaping.md":      extension + orders,
		"docs/command-line.md": orders + "; CREATE TABLE t (id bigint, note text); CREATE SCHEMA sales",
	} {
		t.Run(page, func(t *testing.T) {
			s := createDatabase(t, "", setup)
			dir, put := dropFolder(t, "data")
			scripts, err := filepath.Abs("../extension-scripts")
			if err != nil || os.Mkdir(dir+"/drop", 0o755) != nil || os.CopyFS(dir+"/extension-scripts", os.DirFS(scripts)) != nil {
				t.Fatal("could not lay out the files")
			}
			for name, content := range map[string]string{"orders.csv": itemsCSV(nil), "x.csv": itemsCSV(nil), "drop/a.csv": plainItems(2001, 2010)} {
				if put(name+".gz", gzipText(content)); name != "drop/a.csv" {
					put(name, content)
				}
			}
			local := strings.NewReplacer("/data", dir, "/usr/local/bin/pgchute", server.Binary, "dbname=shop", "dbname="+s.database, "psql shop", "psql")
			ran := 0
			for _, block := range example.FindAllStringSubmatch(readDoc(t, page), -1) {
				code := local.Replace(block[2])
				if strings.HasPrefix(code, "make ") { // tests/demo and tests/dist run these
					continue
				}
				if ran++; block[1] == "sql" {
					code = "psql -X -v ON_ERROR_STOP=1 -f " + put("example.sql", code)
				}
				s.wantRun(0, "", "sh", "-ec", "cd "+dir+"\n"+code)
			}
			if ran == 0 {
				t.Fatal("found no example")
			}
		})
	}
}

func TestDocsNameEveryPublicObject(t *testing.T) {
	s, history := newDatabase(t), readDoc(t, "docs/history.md")
	for _, line := range s.rows(`SELECT relname, attname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
		WHERE relnamespace = 'pgchute'::regnamespace AND relkind = 'v' AND relname !~ '^_'`) {
		view, column, _ := strings.Cut(line, "|")
		_, section, _ := strings.Cut(history, "## pgchute."+view+"\n")
		if section, _, _ = strings.Cut(section, "\n## "); !strings.Contains(section, "`"+column+"`") {
			t.Errorf("docs/history.md lacks column %s of %s", column, view)
		}
	}
	calls := readDoc(t, "docs/sql.md") + readDoc(t, "docs/attach.md") + history
	for _, name := range s.rows(`SELECT unnest(('pgchute.' || proname) || proargnames[:pronargs]) FROM pg_proc WHERE pronamespace = 'pgchute'::regnamespace AND proname !~ '^_'`) {
		if !strings.Contains(calls, name) {
			t.Errorf("the docs lack %s", name)
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	for _, page := range append(pages, "../README.md") {
		page = strings.TrimPrefix(page, "../")
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(readDoc(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			headings := strings.NewReplacer(" ", "-", ".", "", "`", "").Replace(strings.ToLower(readDoc(t, target)))
			if link[2] != "" && !strings.Contains(headings, "#-"+link[2]+"\n") {
				t.Errorf("%s: %s has no heading %s", page, target, link[2])
			}
		}
	}
}
