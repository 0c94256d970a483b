package tests

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

const itemsSchema = "id int, note text"

// emitProgram returns the SQL literal of a shell command that runs pgchute emit.
func emitProgram(args ...string) string {
	command := server.Binary + " emit"
	for _, arg := range args {
		command += " '" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	return cluster.Literal(command)
}

// emitRoutes run a COPY from pgchute emit, in the server or in psql, and return what the SQL client shows of a failure.
var emitRoutes = map[string]func(s *session, into, format string, args ...string) (failure string){
	"COPY": func(s *session, into, format string, args ...string) string {
		if err := s.try(fmt.Sprintf("COPY %s FROM PROGRAM %s (FORMAT %s)", into, emitProgram(args...), format)); err != nil {
			return fmt.Sprintf("%s %s", cluster.Explain(err), wantError(s.t, err, "").Where)
		}
		return ""
	},
	"psql": func(s *session, into, format string, args ...string) string {
		command := fmt.Sprintf(`\copy %s FROM PROGRAM %s (FORMAT %s)`, into, emitProgram(args...), format)
		if _, stderr, status := runProgram(s.t, s.database, "", "env", "PGCLIENTENCODING=UTF8", "psql", "-X", "-c", command); status != 0 {
			return "failed: " + stderr
		}
		return ""
	},
}

func TestEmitFeedsABareCopy(t *testing.T) {
	s, path := newDatabase(t, itemsTable, "CREATE TABLE wide (n serial, extra date, note text, id int)"), itemsFile(t)
	dsn := server.DSN(s.database)
	swapped, headless := writeFile(t, "swapped.csv", "Note,ID\na,1\n"), writeFile(t, "headless.csv", "2,note\n")
	for name, route := range emitRoutes {
		for _, format := range []string{"text", "binary"} {
			t.Run(name+" "+format, func(t *testing.T) {
				s := s.in(t)
				emit := func(into string, args ...string) {
					t.Helper()
					if failure := route(s, into, format, append(args, "--output", format)...); failure != "" {
						t.Fatalf("%q: %s", args, failure)
					}
				}
				s.exec("TRUNCATE t, wide RESTART IDENTITY")
				for _, part := range []string{"1/3", "2/3", "3/3"} {
					emit("t", "--schema", itemsSchema, "--part", part, path)
				}
				s.wantAsCopy("t", path)

				s.exec("TRUNCATE t")
				emit("t", swapped, "--table", "t", "--dsn", dsn)
				emit("t", "--header", "false", headless, "--schema", itemsSchema)
				emit("t", "--schema", itemsSchema, writeFile(t, "lacking.csv", "id\n3\n"), writeFile(t, "empty.csv", ""))
				s.want("TABLE t", "1|a", "2|note", "3|<null>")

				emit("wide (id, note)", "--table", "wide", "--dsn", dsn, "--columns", "id,note", swapped)
				s.want("TABLE wide", "1|<null>|a|1")
			})
		}
		t.Run(name+" with no target", func(t *testing.T) {
			s := s.in(t)
			s.exec("TRUNCATE t")
			if failure := route(s, "t", "text", path); failure != "" {
				t.Fatal(failure)
			}
			s.wantAsCopy("t", path)
		})
	}
}

func TestFailedEmitLoadsNothing(t *testing.T) {
	const schema = "id int, note jsonb"
	s := newDatabase(t, "CREATE TABLE t ("+schema+")", "CREATE TABLE texts (a text, b text)")
	many := "id,note\n" + strings.Repeat("1,2\n", 60_000)
	good, ragged, hex := writeFile(t, "good.csv", many), writeFile(t, "ragged.csv", many+"1,2,3\n"), writeFile(t, "hex.csv", many+"0x1F,2\n")
	for _, c := range []struct {
		name, into, format string
		args               []string
		// shown must reach every client. Where it cannot travel in the data, psql still shows stderr.
		shown, onStderr string
	}{
		{"missing file", "texts", "text", []string{"/nowhere/x.csv"}, "pgchute: ", "/nowhere/x.csv"},
		{"missing second file", "t", "binary", []string{"--schema", schema, good, "/nowhere/x.csv"}, "/nowhere/x.csv", ""},
		{"late row with no target", "texts", "text", []string{ragged}, "line 60002: extra data", ""},
		{"late row", "t", "text", []string{"--schema", schema, ragged}, "set option extra_fields", ""},
		{"late row in binary", "t", "binary", []string{"--schema", schema, ragged}, "line 60002: extra data", ""},
		{"late row with no carrier", "texts", "binary", []string{"--schema", "id text, note text", ragged}, "field count is 1601", "line 60002"},
		{"declined value", "t", "binary", []string{"--schema", schema, hex}, "Use --output text", `value "0x1F"`},
		{"default that NULL would replace", "t", "text", []string{"--schema", "n int DEFAULT 1, " + schema, good}, `lacks column "n"`, ""},
		{"unknown flag", "texts", "text", []string{"--delimeter", ",", good}, "did you mean --delimiter?", ""},
		{"unknown flag in binary", "t", "binary", []string{"--delimeter", ",", good}, "field count is 1601", "did you mean --delimiter?"},
		{"bad part", "texts", "text", []string{"--part", "3/2", good}, "--part must be", ""},
		{"binary with no types", "t", "binary", []string{good}, "field count is 1601", "give --table or --schema"},
		{"missing table", "texts", "text", []string{"--dsn", server.DSN(s.database), "--table", "nope", good}, `"nope" does not exist`, ""},
	} {
		for name, route := range emitRoutes {
			t.Run(c.name+" by "+name, func(t *testing.T) {
				s := s.in(t)
				failure := route(s, c.into, c.format, append([]string{"--output", c.format}, c.args...)...)
				if !strings.Contains(failure, c.shown) || name == "psql" && !strings.Contains(failure, c.onStderr) {
					t.Errorf("%q or %q is not in: %s", c.shown, c.onStderr, failure)
				}
				s.want("SELECT count(*) FROM "+c.into, "0")
			})
		}
	}
}

func TestEmitDoesNotAwaitItsOwnCopysLock(t *testing.T) {
	s := newDatabase(t, itemsTable+" PARTITION BY RANGE (id)", "CREATE TABLE rest PARTITION OF t DEFAULT", "BEGIN", "TRUNCATE t")
	dsn := server.DSN(s.database) + " lock_timeout=50"
	// Either the facts need no lock, or the wait ends with advice.
	if failure := emitRoutes["COPY"](s, "t", "text", "--dsn", dsn, "--table", "t", itemsFile(t)); failure == "" {
		s.want("SELECT count(*) FROM t", "1000")
	} else if !strings.Contains(failure, "table t is locked") {
		t.Error(failure)
	}
}

// TestEmitRecipes runs the ways round the traps that docs/command-line.md gives.
func TestEmitRecipes(t *testing.T) {
	s := newDatabase(t, itemsTable, "CREATE TABLE moments (at timestamptz)")
	accented := writeFile(t, "accented.csv", "id,note\n1,é\n")
	psql := func(args ...string) int {
		_, _, status := runProgram(t, s.database, "", "env", append([]string{"PGCLIENTENCODING=LATIN1", "psql", "-X"}, args...)...)
		return status
	}
	killed := `\copy t FROM PROGRAM ` + strings.TrimSuffix(emitProgram(accented), "'") + `; kill -KILL $$' (ENCODING 'UTF8')`
	if psql("-v", "ON_ERROR_STOP=1", "-f", writeFile(t, "load.sql", "BEGIN;\n"+killed+"\nCOMMIT;\n")) == 0 {
		t.Error("psql did not notice the kill")
	}
	s.want("TABLE t")
	psql("-c", killed)
	psql("-c", `\encoding UTF8`, "-c", `\copy t FROM PROGRAM `+emitProgram("--output", "binary", "--schema", itemsSchema, accented)+" (FORMAT binary)")
	s.want("TABLE t", "1|é", "1|é")

	local := []string{"--output", "binary", "--table", "moments", "--dsn", server.DSN(s.database), writeFile(t, "local.csv", "at\n2021-11-07 01:30\n")}
	if failure := emitRoutes["psql"](s, "moments", "binary", local...); !strings.Contains(failure, "--time-zone") {
		t.Errorf("with no zone: %s", failure)
	}
	if failure := emitRoutes["COPY"](s, "moments", "binary", append(local, "--time-zone", "America/New_York")...); failure != "" {
		t.Fatal(failure)
	}
	s.want("SELECT at AT TIME ZONE 'UTC' FROM moments", "2021-11-07 06:30:00")
}

// startEmit runs pgchute emit with pipes for stdin and stdout. wait returns its status as a shell would.
func startEmit(t *testing.T, args ...string) (stdin io.WriteCloser, stdout io.ReadCloser, wait func() int) {
	t.Helper()
	cmd := server.Command("pgchute", append([]string{"emit"}, args...)...)
	stdin, errIn := cmd.StdinPipe()
	stdout, errOut := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err, errIn, errOut)
	}
	return stdin, stdout, func() int { return shellStatus(cmd) }
}

func shellStatus(cmd *exec.Cmd) int {
	_ = cmd.Wait() // the status says it all
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return cmd.ProcessState.ExitCode()
}

func TestEmitStatusWhenItsReaderLeaves(t *testing.T) {
	small := writeFile(t, "small.csv", "id\n1\n")
	large := writeFile(t, "large.csv", "id\n"+strings.Repeat("1234567\n", 500_000))
	for _, c := range []struct {
		name, source     string
		read, runs, want int
	}{
		{"in mid-stream", large, 1, 1, 141},
		{"while stdin is silent", "-", 0, 1, 141},
		{"with the last byte", small, len("1\n"), 20, 0},
		{"before a failure", "/nowhere/x.csv", 0, 20, 1},
	} {
		for range c.runs {
			stdin, stdout, wait := startEmit(t, c.source)
			if _, err := io.ReadFull(stdout, make([]byte, c.read)); err != nil {
				t.Fatal(err)
			}
			stdout.Close()
			if got := wait(); got != c.want {
				t.Fatalf("%s: status %d, want %d", c.name, got, c.want)
			}
			stdin.Close()
		}
	}
}

func TestEmitReadsStdinAndOddNames(t *testing.T) {
	for _, name := range []string{"help", "-x.csv"} {
		path, err := server.WriteFile(name, []byte("id\n7\n"))
		if err != nil {
			t.Fatal(err)
		}
		defer os.Remove(path)
		if out, errs, _ := runPgchute(t, "postgres", "", "emit", "--trim", "--", name); out != "7\n" {
			t.Errorf("file %s: %q, %s", name, out, errs)
		}
	}
	if out, errs, _ := runPgchute(t, "postgres", "1;-;a,b\n", "emit", "-", "--null-if", "-", "--null-if", "a,b", "--delimiter", ";"); out != "1\t\\N\t\\N\n" {
		t.Errorf("stdin: %q, %s", out, errs)
	}
}

func TestVersionNamesTheScanner(t *testing.T) {
	info, _ := debug.ReadBuildInfo()
	purego := slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool { return s.Key == "-tags" && strings.Contains(s.Value, "purego") })
	usual := "go"
	if !purego && runtime.GOARCH == "amd64" && cpu.X86.HasAVX2 && cpu.X86.HasPCLMULQDQ {
		usual = "avx2"
	}
	for setting, want := range map[string]string{os.Getenv("GODEBUG"): usual, "cpu.avx2=off": "go"} {
		if out, _, _ := runProgram(t, "postgres", "", "env", "GODEBUG="+setting, "pgchute", "--version"); !strings.Contains(out, "(scanner: "+want+")") {
			t.Errorf("with GODEBUG=%s: %q, want %s", setting, out, want)
		}
	}
}

func TestHelpHasExamples(t *testing.T) {
	for _, command := range []string{"", "emit", "describe", "install"} {
		if out, _, status := runPgchute(t, "postgres", "", strings.Fields(command+" --help")...); status != 0 || !strings.Contains(out, "Examples:") {
			t.Errorf("%s --help: status %d, %s", command, status, out)
		}
	}
}
