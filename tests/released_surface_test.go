package tests

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess"
)

// Each kind of surface is spelled as a list of facts that a program may rely on. A release's facts must all still hold.

func wantNoneGone(t *testing.T, released, current []string) {
	t.Helper()
	if len(released) == 0 {
		t.Fatal("found nothing in the release")
	}
	for _, fact := range missingFrom(current, released) {
		t.Errorf("no longer true: %s", fact)
	}
}

// signaturesQuery takes a schema, and gives facts about its public routines and views.
const signaturesQuery = `
	WITH routines AS (SELECT * FROM pg_proc WHERE pronamespace = '%[1]s'::regnamespace AND proname !~ '^_'),
	arguments AS (
		SELECT proname, n, proargnames[n] AS name, proargtypes[n - 1]::regtype AS type,
			pg_get_function_arg_default(oid, n) AS initial
		FROM routines, generate_series(1, pronargs) AS n)
	SELECT format('%%s has %%s signature', proname, count(*)) FROM routines GROUP BY proname
	UNION ALL
	SELECT format('%%s returns %%s', proname, coalesce(pg_get_function_result(oid), 'as a procedure')) FROM routines
	UNION ALL
	SELECT format('%%s can take %%s arguments', proname, n)
	FROM routines, generate_series(pronargs - pronargdefaults, pronargs::int) AS n
	UNION ALL
	SELECT format('%%s has argument %%s: %%s %%s', proname, n, name, type) FROM arguments
	UNION ALL
	SELECT format('%%s has the default %%s = %%s', proname, name, initial) FROM arguments WHERE initial IS NOT NULL
	UNION ALL
	SELECT format('%%s has column %%s: %%s %%s', relname, attnum, attname, format_type(atttypid, atttypmod))
	FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
	WHERE relnamespace = '%[1]s'::regnamespace AND relkind = 'v' AND relname !~ '^_'`

func (s *session) signatures(schema string) []string {
	s.t.Helper()
	return s.rows(fmt.Sprintf(signaturesQuery, schema))
}

func TestSQLSignaturesOfEveryReleaseRemain(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r builtRelease) {
		released := createDatabase(t, "")
		released.mustRun("", r.binary, "install")
		current := newDatabase(t)
		wantNoneGone(t, released.signatures("pgchute"), current.signatures("pgchute"))
		wantNoneGone(t, released.publicPrivileges(), current.publicPrivileges())
	})
}

func TestChangedSQLSignaturesAreNoticed(t *testing.T) {
	t.Parallel()
	s := createDatabase(t, "")
	factsOf := func(definition string) []string {
		s.exec("BEGIN; CREATE " + definition)
		defer s.exec("ROLLBACK")
		return s.signatures("public")
	}
	function := func(arguments string) string { return "FUNCTION f(" + arguments + ") RETURNS int RETURN 1" }
	original := function("a int, b int = 1")
	const view = "VIEW v AS SELECT 1 AS a, 2 AS b"
	for _, c := range []struct{ old, current, gone string }{
		{original, function("a int = 0, b int = 1, c int = 2"), ""},
		{view, view + ", 3 AS c", ""},
		{"FUNCTION _f() RETURNS int RETURN 1", view, ""},
		{original, view, "f returns integer"},
		{original, function("z int, b int = 1"), "f has argument 1: a integer"},
		{original, function("a bigint, b int = 1"), "f has argument 1: a integer"},
		{original, function("a int, c int = 2, b int = 1"), "f has argument 2: b integer"},
		{original, function("a int, b int = 2"), "f has the default b = 1"},
		{function("a int"), function("a int, b int"), "f can take 1 arguments"},
		{original, original + "; CREATE " + function("a int"), "f has 1 signature"},
		{original, "FUNCTION f(a int, b int = 1) RETURNS bigint RETURN 1", "f returns integer"},
		{original, "PROCEDURE f(a int, b int = 1) BEGIN ATOMIC END", "f returns integer"},
		{view, "VIEW v AS SELECT 1 AS a", "v has column 2: b integer"},
		{view, "VIEW v AS SELECT 2 AS b, 1 AS a", "v has column 2: b integer"},
		{view, "VIEW v AS SELECT 1 AS a, 2.0 AS b", "v has column 2: b integer"},
	} {
		gone := missingFrom(factsOf(c.current), factsOf(c.old))
		if c.gone == "" && len(gone) > 0 || c.gone != "" && !slices.Contains(gone, c.gone) {
			t.Errorf("from %s to %s:\n got %q\nwant %q", c.old, c.current, gone, c.gone)
		}
	}
}

const printOptionSpecs = `package main

import (
	"encoding/json"
	"os"

	"github.com/pgchute/pgchute/preprocess"
)

func main() { json.NewEncoder(os.Stdout).Encode(preprocess.OptionSpecs()) }
`

func optionFacts(specs []preprocess.OptionSpec) (facts []string) {
	for _, spec := range specs {
		facts = append(facts, fmt.Sprintf("option %s has Switch %t, Repeats %t and Commas %t",
			spec.Name, spec.Switch, spec.Repeats, spec.Commas))
		if len(spec.Values) == 0 {
			facts = append(facts, fmt.Sprintf("option %s has no fixed set of values", spec.Name))
		}
		for _, value := range spec.Values {
			facts = append(facts, fmt.Sprintf("option %s takes %s", spec.Name, value))
		}
	}
	return facts
}

func TestReadOptionsOfEveryReleaseRemain(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r builtRelease) {
		printed, err := r.tree.Run(printOptionSpecs)
		if err != nil {
			t.Fatal(err)
		}
		var released []preprocess.OptionSpec
		if err := json.Unmarshal(printed, &released); err != nil {
			t.Fatal(err)
		}
		wantNoneGone(t, optionFacts(released), optionFacts(preprocess.OptionSpecs()))
	})
}

func TestChangedReadOptionsAreNoticed(t *testing.T) {
	old := []preprocess.OptionSpec{
		{Name: "kept", Values: []string{"a"}},
		{Name: "dropped", Switch: true, Values: []string{"on"}},
		{Name: "narrowed", Values: []string{"a", "b"}},
		{Name: "closed"},
		{Name: "list", Repeats: true},
	}
	current := []preprocess.OptionSpec{
		{Name: "kept", Values: []string{"a", "b"}},
		{Name: "narrowed", Values: []string{"a"}},
		{Name: "closed", Values: []string{"a"}},
		{Name: "list"},
	}
	wantSameLines(t, "gone", missingFrom(optionFacts(current), optionFacts(old)), []string{
		"option dropped has Switch true, Repeats false and Commas false",
		"option dropped takes on",
		"option narrowed takes b",
		"option closed has no fixed set of values",
		"option list has Switch false, Repeats true and Commas false",
	})
}

var (
	// commandInHelp matches the start of a line in the list of commands.
	commandInHelp = regexp.MustCompile(`(?m)^ +([a-z][a-z-]*)(?:, \w+)? {2,}\S`)
	// flagInHelp matches a flag at the start of a line, and any short form.
	flagInHelp = regexp.MustCompile(`(?m)^ +(--[a-z][a-z-]*)(?:, (-\w))?`)
)

// listedFlags returns the flags that a binary's help lists for each command. The command "" is the program itself.
func listedFlags(t *testing.T, binary string) map[string][]string {
	t.Helper()
	help := func(command string) string {
		stdout, _, _ := runProgram(t, "postgres", "", binary, strings.Fields(command+" --help")...)
		return stdout
	}
	flags := map[string][]string{"": nil}
	for _, match := range commandInHelp.FindAllStringSubmatch(help(""), -1) {
		if match[1] != "help" {
			flags[match[1]] = nil
		}
	}
	for command := range flags {
		for _, match := range flagInHelp.FindAllStringSubmatch(help(command), -1) {
			flags[command] = append(flags[command], strings.Fields(match[1]+" "+match[2])...)
		}
	}
	return flags
}

// flagFacts tries each flag on a binary, so a flag may leave the help as long as it is taken.
// With --help the command parses its flags, and does nothing.
func flagFacts(t *testing.T, binary string, flags map[string][]string) (facts []string) {
	t.Helper()
	parses := func(command, flag string) bool {
		args := append(strings.Fields(command), "--help", flag)
		if flag == "-h" {
			args = append(strings.Fields(command), flag)
		}
		_, _, status := runProgram(t, "postgres", "", binary, args...)
		return status == 0
	}
	for command, names := range flags {
		for _, flag := range names {
			if parses(command, flag) {
				facts = append(facts, fmt.Sprintf("pgchute %s %s is a switch", command, flag))
			} else if parses(command, flag+"=1") {
				facts = append(facts, fmt.Sprintf("pgchute %s %s takes a value", command, flag))
			}
		}
	}
	return facts
}

func TestCommandsAndFlagsOfEveryReleaseRemain(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r builtRelease) {
		flags := listedFlags(t, r.binary)
		released := flagFacts(t, r.binary, flags)
		listed := 0
		for _, names := range flags {
			listed += len(names)
		}
		if len(released) != listed || !slices.Contains(released, "pgchute load --table takes a value") {
			t.Fatalf("the release's help was misread as %q, of which it took %q", flags, released)
		}
		wantNoneGone(t, released, flagFacts(t, server.Binary, flags))
	})
}

func TestMissingCommandsAndFlagsAreNoticed(t *testing.T) {
	flags := map[string][]string{"load": {"--create", "--mode", "--unknown"}, "unknown": {"--help"}, "": {"--unknown"}}
	want := []string{"pgchute load --create is a switch", "pgchute load --mode takes a value"}
	wantSameLines(t, "facts", flagFacts(t, server.Binary, flags), want)
}
