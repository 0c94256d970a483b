package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func printed(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	app := newApp()
	app.Writer = &out
	err := app.Run(append([]string{"pgchute"}, args...))
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestManPageAndCompletionsNameEveryCommandAndFlag(t *testing.T) {
	for _, page := range []struct{ text, flagPrefix string }{
		{strings.ReplaceAll(printed(t, "man-page"), `\-`, "-"), "--"},
		{printed(t, "completion", "bash"), "--"},
		{printed(t, "completion", "zsh"), "--"},
		{printed(t, "completion", "fish"), "-l "},
	} {
		start, _, _ := strings.Cut(page.text, "\n")
		for _, command := range newApp().Commands {
			if strings.Contains(page.text, command.Name) == command.Hidden {
				t.Errorf("command %s, hidden: %t, in the text that starts %q", command.Name, command.Hidden, start)
			}
			for _, flag := range command.VisibleFlags() {
				name := flag.Names()[0]
				if !command.Hidden && !strings.Contains(page.text, page.flagPrefix+name) {
					t.Errorf("no --%s in the text that starts %q", name, start)
				}
			}
		}
	}
}

func TestBashCompletes(t *testing.T) {
	// compopt works only under readline. Here it says that file names would be offered.
	script := printed(t, "completion", "bash") + `compopt() { echo FILES; }
		COMP_WORDS=(pgchute "$@") COMP_CWORD=$#; _pgchute; echo "${COMPREPLY[@]}"`
	// A line is split at | into words, as bash would split it. The cursor is at its end.
	for line, want := range map[string]string{
		"em":                  "emit",
		"--v":                 "--version",
		"ext":                 "",
		"emit|":               "FILES",
		"emit|a.csv|--date-o": "--date-order",
		"emit|--date-order|":  "dmy mdy",
		"emit|--output|=":     "text binary",
		"emit|--output|=|b":   "binary",
		"emit|--header|":      "FILES",
		"emit|--table|":       "",
		"install|--program|/": "FILES",
		"completion|z":        "zsh",
	} {
		args := append([]string{"-c", script, "bash"}, strings.Split(line, "|")...)
		out, err := exec.Command("bash", args...).CombinedOutput()
		if err != nil || !slices.Equal(strings.Fields(string(out)), strings.Fields(want)) {
			t.Errorf("%s: got %q and %v, want %q", line, out, err, want)
		}
	}
}

func TestFishCompletes(t *testing.T) {
	_, err := exec.LookPath("fish")
	if err != nil {
		t.Skip("fish is not installed")
	}
	script := "function pgchute; end\n" + printed(t, "completion", "fish") + `complete -C "pgchute $argv" | cut -f 1`
	for line, want := range map[string]string{
		"":                      "completion describe emit install load",
		"emit --date-o":         "--date-order",
		"emit --date-order ":    "dmy mdy",
		"emit --header fla":     "flags.go",
		"emit --table fla":      "",
		"install fla":           "",
		"install --program fla": "flags.go",
		"completion z":          "zsh",
	} {
		out, err := exec.Command("fish", "--no-config", "-c", script, line).CombinedOutput()
		if err != nil || !slices.Equal(strings.Fields(string(out)), strings.Fields(want)) {
			t.Errorf("%s: got %q and %v, want %q", line, out, err, want)
		}
	}
}

// Markdown's and roff's special characters must come through, in examples and in the flags' help.
func TestManPageKeepsPunctuation(t *testing.T) {
	page := printed(t, "man-page")
	for _, want := range []string{
		`\\copy t FROM PROGRAM`, `'orders-*.csv'`, `source <(pgchute`, `PG* var`, `\\t or tab`,
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestCompletionRefusesOtherShells(t *testing.T) {
	for _, args := range [][]string{{}, {"csh"}, {"bash", "zsh"}} {
		err := newApp().Run(append([]string{"pgchute", "completion"}, args...))
		if err == nil || !strings.Contains(err.Error(), "bash, zsh or fish") {
			t.Errorf("%q: got %v", args, err)
		}
	}
}
