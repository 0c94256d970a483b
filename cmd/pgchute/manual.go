package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/pgchute/pgchute/sql"
)

// manualCommand serves the packaging and carries no promise. It writes the roff
// itself, as merely linking urfave/cli's generator slows every start.
func manualCommand() *cli.Command {
	return &cli.Command{
		Name: "man-page", Hidden: true,
		Action: func(c *cli.Context) error {
			_, err := io.WriteString(c.App.Writer, manPage(c.App))
			return err
		},
	}
}

const manPageEnd = `.SH ENVIRONMENT
Connections follow libpq: PGHOST, PGDATABASE and the other PG variables, .pgpass and service files.
.SH EXIT STATUS
0 on success, 1 on failure, and 2 when \fBload\fR committed but rejected some rows.
.SH SEE ALSO
.BR psql (1),
and the pages in share/doc/pgchute, which also cover the SQL helpers.
`

func manPage(app *cli.App) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH PGCHUTE 1 \"\" \"pgchute %s\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\npgchute \\- %s\n.SH SYNOPSIS\n", sql.Version, roff(app.Usage))
	commands := listedCommands(app)
	for _, command := range commands {
		arguments := command.ArgsUsage
		if len(listedFlags(command)) > 0 {
			arguments = strings.TrimSpace("[OPTION]... " + arguments)
		}
		fmt.Fprintf(&page, "\\fBpgchute %s\\fR %s\n.br\n", roff(command.Name), roff(arguments))
	}
	page.WriteString("\\fBpgchute\\fR [COMMAND] \\fB\\-\\-help\\fR\n.br\n\\fBpgchute \\-\\-version\\fR\n.SH DESCRIPTION\n")
	writeProse(&page, "Flags may follow file names, and -- ends them.\n\n"+app.Description)

	// Commands share the flags of a category, which are listed once.
	var categories []string
	shared := map[string][]flagEntry{}
	page.WriteString(".SH COMMANDS\n")
	for _, command := range commands {
		fmt.Fprintf(&page, ".SS %s\n", roff(command.Name))
		writeProse(&page, strings.ToUpper(command.Usage[:1])+command.Usage[1:]+".\n"+command.Description)
		var takes []string
		for _, flag := range listedFlags(command) {
			if flag.category == "" {
				writeFlag(&page, flag)
				continue
			}
			takes, categories = appendNew(takes, flag.category), appendNew(categories, flag.category)
			if !slices.ContainsFunc(shared[flag.category], func(f flagEntry) bool { return f.name == flag.name }) {
				shared[flag.category] = append(shared[flag.category], flag)
			}
		}
		for _, category := range takes {
			title, _, _ := strings.Cut(category, " (")
			fmt.Fprintf(&page, ".PP\nIt also takes the %s below.\n", roff(title))
		}
	}
	for _, category := range categories {
		fmt.Fprintf(&page, ".SH %s\n", roff(strings.ToUpper(category)))
		for _, flag := range shared[category] {
			writeFlag(&page, flag)
		}
	}
	return page.String() + manPageEnd
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// writeProse fills paragraphs, and keeps each indented line, which is an example, apart.
func writeProse(page *strings.Builder, text string) {
	for line := range strings.Lines(text) {
		switch words := roff(strings.TrimSpace(line)); {
		case words == "":
			page.WriteString(".PP\n")
		case line[0] == ' ':
			fmt.Fprintf(page, ".RS 8\n.ti -4\n%s\n.RE\n", words)
		default:
			page.WriteString(words + "\n")
		}
	}
}

func writeFlag(page *strings.Builder, flag flagEntry) {
	fmt.Fprintf(page, ".TP\n\\fB%s\\fR", roff("--"+flag.name))
	if flag.argument != "" {
		fmt.Fprintf(page, " \\fI%s\\fR", roff(flag.argument))
	}
	help := flag.help
	if flag.initial != "" {
		help += " (default: " + flag.initial + ")"
	}
	if flag.repeats {
		help += " (may be repeated)"
	}
	fmt.Fprintf(page, "\n%s\n", roff(help))
}

// roff escapes one line of text, keeping its ASCII as it is so that examples can be pasted.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, `-`, `\-`, `'`, `\(aq`, `"`, `\(dq`, "`", `\(ga`, `~`, `\(ti`, `^`, `\(ha`).Replace(text)
	if strings.HasPrefix(text, ".") {
		return `\&` + text
	}
	return text
}
