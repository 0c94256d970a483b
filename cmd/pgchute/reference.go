package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
)

// flagEntry is a flag as the man page and the completions present it.
type flagEntry struct {
	Name, Help string
	// Argument names the flag's value. It is empty for a switch.
	Argument string
	// Default is the default value, if there is one to show.
	Default string
	// Choices lists the values, if they are a fixed set.
	Choices      []string
	Repeats      bool
	IsReadOption bool
}

// takesFile goes by the name that the flag's help gives to its value.
func (f flagEntry) takesFile() bool { return f.Argument == "FILE" || f.Argument == "PATH" }

// listedCommands leaves out the hidden commands, and urfave/cli's own.
func listedCommands(app *cli.App) []*cli.Command {
	return slices.DeleteFunc(app.VisibleCommands(), func(c *cli.Command) bool { return c.Name == "help" })
}

// listedFlags leaves out the hidden flags, and --help.
func listedFlags(command *cli.Command) (entries []flagEntry) {
	for _, flag := range command.VisibleFlags() {
		doc, ok := flag.(cli.DocGenerationFlag)
		if !ok || flag == cli.HelpFlag {
			continue
		}
		e := flagEntry{Name: flag.Names()[0], Help: strings.ReplaceAll(doc.GetUsage(), "`", "")}
		if doc.TakesValue() {
			e.Argument = argumentName(doc.GetUsage())
			e.Choices = flagChoices(e.Name)
			if doc.GetDefaultText() != "0" {
				e.Default = doc.GetDefaultText()
			}
		}
		if f, ok := flag.(cli.CategorizableFlag); ok {
			e.IsReadOption = f.GetCategory() == readCategory
		}
		if f, ok := flag.(cli.DocGenerationSliceFlag); ok {
			e.Repeats = f.IsSliceFlag()
		}
		entries = append(entries, e)
	}
	return entries
}

// argumentName follows urfave/cli, where the word in backquotes in a flag's help names its value.
func argumentName(help string) string {
	parts := strings.Split(help, "`")
	if len(parts) < 3 {
		return "VALUE"
	}
	return strings.ToUpper(parts[1])
}

// flagChoices returns the values of a flag that takes one of a fixed set, and otherwise nil.
func flagChoices(name string) []string {
	switch name {
	case "output":
		return []string{"text", "binary"}
	case "mode":
		return policy.ModeNames()
	}
	for _, spec := range preprocess.OptionSpecs() {
		if flagName(spec.Name) == name {
			return spec.Values
		}
	}
	return nil
}
