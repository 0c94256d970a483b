package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// recipe follows one section of docs/recipes.md, block by block. A block of SQL is run by psql, and must print the
// block of text that follows it. Any other block is a file, whose path ends the sentence above it.
type recipe struct {
	*session
	data   string // stands for /data
	blocks []recipeBlock
}

type recipeBlock struct{ above, language, text string }

var (
	fencedBlock  = regexp.MustCompile("(?s)([^\n]*)\n\n```(\\w+)\n(.*?)```")
	pathOfBlock  = regexp.MustCompile("`/data/([^`]+)`[^`]*:$")
	paddedEnding = regexp.MustCompile(`(?m) +$`)
)

func openRecipe(s *session, heading string) *recipe {
	s.t.Helper()
	data, err := os.MkdirTemp(s.server.FilesDir, "data")
	if err != nil {
		s.t.Fatal(err)
	}
	r := &recipe{session: s, data: data}
	_, section, _ := strings.Cut(readDoc(s.t, "docs/recipes.md"), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, match := range fencedBlock.FindAllStringSubmatch(section, -1) {
		r.blocks = append(r.blocks, recipeBlock{above: match[1], language: match[2], text: match[3]})
	}
	if len(r.blocks) == 0 {
		s.t.Fatalf("no recipe is headed %q", heading)
	}
	return r
}

// put writes a file below /data, and returns its real path.
func (r *recipe) put(name, content string) string {
	r.t.Helper()
	path := filepath.Join(r.data, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		r.t.Fatal(err)
	}
	if err := r.server.Share(r.data); err != nil {
		r.t.Fatal(err)
	}
	return path
}

// take returns the next block's text, with real paths, and leaves it to the caller.
func (r *recipe) take() string {
	text := r.blocks[0].text
	r.blocks = r.blocks[1:]
	return strings.ReplaceAll(text, "'/data/", "'"+r.data+"/")
}

// followUpTo stops before the first block that holds the words.
func (r *recipe) followUpTo(words string) {
	r.t.Helper()
	for !strings.Contains(r.blocks[0].text, words) {
		r.step()
	}
}

func (r *recipe) followToEnd() {
	r.t.Helper()
	for len(r.blocks) > 0 {
		r.step()
	}
}

func (r *recipe) step() {
	r.t.Helper()
	block := r.blocks[0]
	if block.language == "sql" {
		r.wantPrinted(r.psql(r.take()))
		return
	}
	path := pathOfBlock.FindStringSubmatch(block.above)
	if path == nil {
		r.t.Fatalf("no path stands above:\n%s", block.text)
	}
	r.put(path[1], r.take())
}

// psql returns the results of a script, and then the first line of any error, as the page shows them.
func (r *recipe) psql(script string) string {
	var out, errs strings.Builder
	cmd := r.server.Command("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-v", "VERBOSITY=terse", "-P", "footer=off")
	cmd.Env = append(r.server.Env(r.database), "PGCLIENTENCODING=UTF8", "PGOPTIONS=-c client_min_messages=error")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(script), &out, &errs
	if err := cmd.Run(); err != nil && errs.Len() == 0 {
		return err.Error()
	}
	printed := strings.ReplaceAll(out.String()+errs.String(), r.data, "/data")
	return paddedEnding.ReplaceAllString(printed, "")
}

// wantPrinted compares psql's output with the next block if that is text, and otherwise wants no output.
func (r *recipe) wantPrinted(got string) {
	r.t.Helper()
	want := ""
	if len(r.blocks) > 0 && r.blocks[0].language == "text" {
		want = r.take()
	}
	if !slices.Equal(cells(got), cells(want)) {
		r.t.Errorf("psql printed:\n%s\nThe page has:\n%s", got, want)
	}
}

// cells drops the padding and rules of psql's tables, whose widths depend on the real paths.
func cells(output string) []string {
	return slices.DeleteFunc(strings.Fields(output), func(word string) bool {
		return strings.HasPrefix(word, "--")
	})
}

func TestRecipeForAVendorDrop(t *testing.T) {
	r := openRecipe(newDatabase(t), "A nightly vendor drop")
	r.followToEnd()
	r.want("SELECT count(*) FROM pgchute.rejects WHERE retried_by IS NULL", "0")

	// On a night with only an unfinished upload, nothing is loaded.
	r.put("vendor/.03-04.csv", "id,sku,quantity\n8,A-100,1\n")
	r.exec("CALL load_deliveries()")
	r.want("SELECT state, files_skipped, rows_loaded FROM pgchute.last_load()", "done|3|0")
}

func TestRecipeForARefreshUnderReaders(t *testing.T) {
	r := openRecipe(newDatabase(t), "A full refresh under readers")
	r.followUpTo("mode => 'replace'")

	reader := r.another()
	reader.exec("BEGIN")
	reader.want("TABLE bargains", "A-100|9.50")
	script, printed := r.take(), make(chan string, 1)
	go func() { printed <- r.psql(script) }()
	// The load sleeps between its tries for the lock.
	r.await("SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'")
	r.want("TABLE bargains", "A-100|9.50")
	reader.want("TABLE bargains", "A-100|9.50")
	reader.exec("COMMIT")
	r.wantPrinted(<-printed)

	r.followToEnd()
	r.want("SELECT * FROM prices ORDER BY sku", "A-100|10.50", "B-200|8.00", "C-300|3.25")
}

func TestRecipeForAnAPIDump(t *testing.T) {
	r := openRecipe(newDatabase(t), "An API dump")
	r.followUpTo("CREATE TABLE tickets")
	_, load, _ := strings.Cut(r.blocks[0].text, ";")
	r.followToEnd()

	r.psql(strings.ReplaceAll(load, "/data/", r.data+"/"))
	r.want("SELECT state, rows_loaded, rows_skipped FROM pgchute.loads ORDER BY id", "done|3|1", "done|0|4")
}

func TestRecipeForASpreadsheet(t *testing.T) {
	const heading = "A spreadsheet export"
	openRecipe(newDatabase(t), heading).followToEnd()

	// Excel itself ends lines with CRLF, and writes either a byte order mark or the Windows code page.
	for options, save := range map[string]*strings.Replacer{
		`'{`:                        strings.NewReplacer("\n", "\r\n", "Reisekosten", "\uFEFFReisekosten"),
		`'{"encoding": "WIN1252", `: strings.NewReplacer("\n", "\r\n", "ä", "\xe4", "€", "\x80"),
	} {
		r := openRecipe(newDatabase(t), heading)
		r.put("expenses.csv", save.Replace(r.take()))
		for i, block := range r.blocks {
			r.blocks[i].text = strings.ReplaceAll(block.text, `'{`, options)
		}
		r.followToEnd()
	}
}

func TestRecipeForSeveralTables(t *testing.T) {
	const heading = "Several tables with foreign keys"
	r := openRecipe(newDatabase(t), heading)
	r.followToEnd()

	// An invoice with no customer also undoes the first call.
	r = openRecipe(newDatabase(t), heading)
	r.followUpTo("BEGIN")
	r.put("feed/invoices.csv", "id,customer_id,total\n10,1,120\n12,4,80\n")
	if printed := r.psql(r.take()); !strings.Contains(printed, "violates foreign key constraint") {
		t.Fatalf("psql printed: %s", printed)
	}
	r.want("SELECT * FROM customers ORDER BY id", "1|Mill", "2|Forge")
	r.want("SELECT * FROM invoices ORDER BY id", "10|1|100", "11|2|250")

	// With a deferred key, one sync of each table will do, even with the parents first.
	r = openRecipe(newDatabase(t), heading)
	r.followUpTo("BEGIN")
	r.exec("ALTER TABLE invoices ALTER CONSTRAINT invoices_customer_id_fkey DEFERRABLE")
	r.exec("BEGIN; SET CONSTRAINTS ALL DEFERRED")
	for _, table := range []string{"customers", "invoices"} {
		r.exec("SELECT pgchute.copy($1, $2, mode => 'sync')", table, r.data+"/feed/"+table+".csv")
	}
	r.exec("COMMIT")
	r.want("SELECT * FROM customers ORDER BY id", "1|Old Mill", "3|Bakery")
	r.want("SELECT * FROM invoices ORDER BY id", "10|1|120", "12|3|80")
}

// numberedRows returns CSV that is large enough for the workers that a call asks for.
func numberedRows(header string, first int) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for id := first; id < first+20000; id++ {
		fmt.Fprintf(&text, "%d,%d\n", id, id)
	}
	return text.String()
}

// One connection makes every call, as a pool may have it, and another asks what became of each.
func TestRecipeForAnApplicationBehindAPool(t *testing.T) {
	r := openRecipe(newDatabase(t), "An application behind a pool")
	r.followUpTo("CALL")
	call, outcome, rejects := r.take(), r.take(), r.take()
	r.followToEnd()

	// Drivers prepare their statements, so the server must infer the types of the parameters.
	prepared := pgx.QueryExecModeCacheStatement
	r.exec(call, prepared, r.put("1.csv", numberedRows("id,email", 1)), "request 1")
	r.exec(call, prepared, r.put("2.csv", numberedRows("id,email", 20001)+"40001,\n"), "request 2")
	err := r.try(call, prepared, r.put("3.csv", "id,email,phone\n50000,a,1\n"), "request 3")
	failure := wantError(t, err, "", "phone")

	other := r.another()
	other.exec("PREPARE outcome AS " + outcome)
	other.exec("PREPARE rejects AS " + rejects)
	other.want("EXECUTE outcome('request 1')", "done|20000|0|<null>")
	other.want("EXECUTE outcome('request 2')", "done|20000|1|<null>")
	other.want("EXECUTE outcome('request 3')", "failed|0|0|"+failure.Message)
	other.want("EXECUTE rejects('request 1')")
	other.want("EXECUTE rejects('request 2')",
		`20002|email|null value in column "email" of relation "contacts" violates not-null constraint`)
	other.want("SELECT workers FROM pgchute.loads WHERE state = 'done'", "2", "2")
}
