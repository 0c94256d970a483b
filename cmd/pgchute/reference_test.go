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
	if err := app.Run(append([]string{"pgchute"}, args...)); err != nil {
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
				if name := flag.Names()[0]; !command.Hidden && !strings.Contains(page.text, page.flagPrefix+name) {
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
		"emit|a.csv|--date":   "--date-order",
		"emit|--date-order|":  "dmy mdy",
		"emit|--output|=":     "text binary",
		"emit|--output|=|b":   "binary",
		"emit|--header|":      "FILES",
		"emit|--table|":       "",
		"install|--program|/": "FILES",
		"completion|z":        "zsh",
	} {
		out, err := exec.Command("bash", append([]string{"-c", script, "bash"}, strings.Split(line, "|")...)...).CombinedOutput()
		if err != nil || !slices.Equal(strings.Fields(string(out)), strings.Fields(want)) {
			t.Errorf("%s: got %q and %v, want %q", line, out, err, want)
		}
	}
}

func TestCompletionRefusesOtherShells(t *testing.T) {
	for _, args := range [][]string{{}, {"csh"}, {"bash", "zsh"}} {
		if err := newApp().Run(append([]string{"pgchute", "completion"}, args...)); err == nil || !strings.Contains(err.Error(), "bash, zsh or fish") {
			t.Errorf("%q: got %v", args, err)
		}
	}
}
