package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/pgchute/pgchute/preprocess"
)

// flagEntry is a flag as the man page and the completions present it.
type flagEntry struct {
	name, help, category string
	// argument names the flag's value. It is empty for a switch.
	argument string
	// initial is the default value, if there is one to show.
	initial string
	// choices lists the values, if they are a fixed set.
	choices []string
	repeats bool
}

// takesFile goes by the name that the flag's help gives to its value.
func (f flagEntry) takesFile() bool { return f.argument == "FILE" || f.argument == "PATH" }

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
		e := flagEntry{name: flag.Names()[0], help: strings.ReplaceAll(doc.GetUsage(), "`", "")}
		if doc.TakesValue() {
			e.argument, e.choices = "VALUE", flagChoices(e.name)
			if parts := strings.Split(doc.GetUsage(), "`"); len(parts) > 2 {
				e.argument = strings.ToUpper(parts[1])
			}
			if initial := doc.GetDefaultText(); initial != "0" {
				e.initial = initial
			}
		}
		if f, ok := flag.(cli.CategorizableFlag); ok {
			e.category = f.GetCategory()
		}
		if f, ok := flag.(cli.DocGenerationSliceFlag); ok {
			e.repeats = f.IsSliceFlag()
		}
		entries = append(entries, e)
	}
	return entries
}

func flagChoices(name string) []string {
	switch name {
	case "output":
		return []string{"text", "binary"}
	case "mode":
		return []string{"append", "truncate", "upsert", "insert_new"}
	}
	for _, spec := range preprocess.OptionSpecs() {
		if flagName(spec.Name) == name {
			return spec.Values
		}
	}
	return nil
}
