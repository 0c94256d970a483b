//go:build !urfave_cli_no_docs

package main

import (
	"bytes"
	_ "embed"
	"io"
	"regexp"
	"strings"
	"text/template"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/urfave/cli/v2"

	"github.com/pgchute/pgchute/sql"
)

//go:embed manual.md.tmpl
var manualTemplate string

// manualCommands has the command by which make writes the man page. It carries no promise. The binary that make
// builds lacks it, since linking the Markdown parser adds a millisecond to every start.
func manualCommands() []*cli.Command {
	return []*cli.Command{{Name: "man-page", Hidden: true, Action: printManPage}}
}

// roffPrologue turns off hyphenation, and keeps groff from typesetting ASCII punctuation, so that flags and examples
// can be pasted.
const roffPrologue = ".nr HY 0\n" + `.tr -\-'\(aq` + "`" + `\(ga~\(ti^\(ha` + "\n"

func printManPage(c *cli.Context) error {
	page, err := template.New("manual").Funcs(template.FuncMap{
		"commands": listedCommands,
		"flags":    listedFlags,
		"escape":   escapeMarkdown,
		"prose":    proseToMarkdown,
	}).Parse(manualTemplate)
	if err != nil {
		return err
	}
	var markdown bytes.Buffer
	err = page.Execute(&markdown, map[string]any{
		"App":         c.App,
		"Version":     sql.Version,
		"ReadOptions": listedFlags(&cli.Command{Flags: readFlags()}),
	})
	if err != nil {
		return err
	}
	roff := md2man.Render(markdown.Bytes())
	_, err = io.WriteString(c.App.Writer, roffPrologue+string(roff))
	return err
}

func escapeMarkdown(text string) string {
	return regexp.MustCompile("[\\\\`*_<\\[&|]").ReplaceAllString(text, `\$0`)
}

// proseToMarkdown makes a code block of each indented line, which is an example.
func proseToMarkdown(text string) string {
	var markdown strings.Builder
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, " ") {
			markdown.WriteString("    " + strings.TrimLeft(line, " "))
		} else {
			markdown.WriteString(escapeMarkdown(strings.Replace(line, ":\n", ":\n\n", 1)))
		}
	}
	return markdown.String()
}
