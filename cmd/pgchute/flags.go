package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/pgchute/pgchute/preprocess"
)

func flagName(option string) string { return strings.ReplaceAll(option, "_", "-") }

func dsnFlag() cli.Flag {
	return &cli.StringFlag{Name: "dsn", Usage: "a libpq connection `string` or URL; the PG* variables fill in the rest"}
}

// readCategory heads the read options in a command's help.
const readCategory = "read options (what is not given is detected)"

// readFlags returns a flag for each read option.
func readFlags() (flags []cli.Flag) {
	for _, spec := range preprocess.OptionSpecs() {
		name, usage := flagName(spec.Name), spec.Help
		if len(spec.Values) > 0 {
			usage += ": " + strings.Join(spec.Values, ", ")
		}
		var flag cli.Flag
		switch {
		case spec.Switch:
			flag = &cli.BoolFlag{Name: name, Usage: usage, Category: readCategory, DisableDefaultText: true}
		case spec.Repeats:
			flag = &cli.StringSliceFlag{Name: name, Usage: usage, Category: readCategory, KeepSpace: true}
		default:
			flag = &cli.StringFlag{Name: name, Usage: usage, Category: readCategory}
		}
		flags = append(flags, flag)
	}
	return flags
}

func readOptions(c *cli.Context) (preprocess.Options, error) {
	given := map[string]any{}
	for _, spec := range preprocess.OptionSpecs() {
		switch name := flagName(spec.Name); {
		case !c.IsSet(name):
		case spec.Switch:
			given[spec.Name] = c.Bool(name)
		case spec.Commas:
			given[spec.Name] = strings.Join(c.StringSlice(name), ",")
		case spec.Repeats:
			given[spec.Name] = c.StringSlice(name)
		default:
			given[spec.Name] = c.String(name)
		}
	}
	return preprocess.ParseOptions(given)
}

// withFlagNames adds the flag to each option that text names.
func withFlagNames(text string) string {
	for _, spec := range preprocess.OptionSpecs() {
		mention := "option " + spec.Name
		for _, end := range []string{" ", ".", ","} {
			text = strings.ReplaceAll(text, mention+end, mention+" (--"+flagName(spec.Name)+")"+end)
		}
	}
	return text
}

// flagsFirst moves a command's flags before its file names, where urfave/cli
// stops looking for them. It also joins "--header false" into one word.
func flagsFirst(app *cli.App, args []string) []string {
	if len(args) < 2 || app.Command(args[1]) == nil {
		return args
	}
	known := app.Command(args[1]).Flags
	flags, files := slices.Clone(args[:2]), []string{"--"}
	for rest := args[2:]; len(rest) > 0; rest = rest[1:] {
		arg := rest[0]
		if arg == "--" {
			files = append(files, rest[1:]...)
			break
		}
		if arg == "-" || !strings.HasPrefix(arg, "-") {
			files = append(files, arg)
			continue
		}
		at := slices.IndexFunc(known, func(f cli.Flag) bool { return f.Names()[0] == strings.TrimLeft(arg, "-") })
		if at >= 0 {
			_, isSwitch := known[at].(*cli.BoolFlag)
			if len(rest) == 1 && !isSwitch {
				return append(flags, arg) // for the parser to refuse
			}
			if len(rest) > 1 && (!isSwitch || rest[1] == "true" || rest[1] == "false") {
				arg, rest = arg+"="+rest[1], rest[1:]
			}
		}
		flags = append(flags, arg)
	}
	return append(flags, files...)
}

// usageError keeps the help text out of stdout, which may be a COPY's input.
func usageError(c *cli.Context, err error, _ bool) error {
	e := &preprocess.Error{Code: "22023", Message: err.Error(), Hint: fmt.Sprintf("See %s --help.", c.Command.HelpName)}
	name, unknown := strings.CutPrefix(e.Message, "flag provided but not defined: -")
	if !unknown {
		return e
	}
	var known []string
	for _, flag := range c.Command.VisibleFlags() {
		known = append(known, flag.Names()[0])
	}
	e.Message = "unknown flag --" + name
	if nearest := preprocess.NearestName(name, known); nearest != "" {
		e.Message += ": did you mean --" + nearest + "?"
	}
	return e
}
