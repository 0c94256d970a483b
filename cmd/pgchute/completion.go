package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print a shell's completion script",
		ArgsUsage: "bash|zsh|fish",
		Description: `The packages and make install put these where the shells find them.

Examples:
   source <(pgchute completion bash)
   pgchute completion fish > ~/.config/fish/completions/pgchute.fish`,
		Action: printCompletion,
	}
}

// printCompletion has urfave/cli write the fish script. Its completion for bash and zsh does not serve: that knows
// no flag's values, and works by running the unfinished command line with one more flag, which a "--" disarms.
func printCompletion(c *cli.Context) (err error) {
	var script string
	switch strings.Join(c.Args().Slice(), " ") {
	case "bash":
		script = bashCompletion(listedCommands(c.App))
	case "zsh":
		script = zshCompletion(listedCommands(c.App))
	case "fish":
		script, err = fishCompletion(c.App)
	default:
		err = errors.New("name one shell: bash, zsh or fish")
	}
	if err != nil {
		return err
	}
	_, err = io.WriteString(c.App.Writer, script)
	return err
}

// operands reads a command's ArgsUsage, which names files or lists words as a|b.
func operands(command *cli.Command) (files bool, words string) {
	if strings.Contains(command.ArgsUsage, "FILE") {
		return true, ""
	}
	if strings.Contains(command.ArgsUsage, "|") {
		return false, strings.ReplaceAll(command.ArgsUsage, "|", " ")
	}
	return false, ""
}

func offeredFlags(command *cli.Command) []flagEntry {
	return append(listedFlags(command), flagEntry{Name: "help", Help: "show help"})
}

const bashScript = `_pgchute() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command= flags= words= files=
	# Bash splits --flag=value into three words.
	if [[ $word == = ]]; then
		word=
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}
	case $command:$previous in
%s	:*) flags='--help --version' words='%s' ;;
	esac
	[[ $word == -* ]] && words=$flags files=
	[[ $files ]] && compopt -o default
	COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -F _pgchute pgchute
`

func bashCompletion(commands []*cli.Command) string {
	var cases strings.Builder
	offer := func(files bool, words string) string {
		if files {
			return "files=yes"
		}
		return "words='" + words + "'"
	}
	var names []string
	for _, command := range commands {
		names = append(names, command.Name)
		var flags []string
		for _, flag := range offeredFlags(command) {
			flags = append(flags, "--"+flag.Name)
			if flag.Argument != "" {
				values := offer(flag.takesFile(), strings.Join(flag.Choices, " "))
				fmt.Fprintf(&cases, "\t%s:--%s) %s ;;\n", command.Name, flag.Name, values)
			}
		}
		arguments := offer(operands(command))
		fmt.Fprintf(&cases, "\t%s:*) flags='%s' %s ;;\n", command.Name, strings.Join(flags, " "), arguments)
	}
	return fmt.Sprintf(bashScript, &cases, strings.Join(names, " "))
}

// zshScript serves both as a file in fpath and when sourced.
const zshScript = `#compdef pgchute
_pgchute() {
	if ((CURRENT == 2)); then
		local -a subcommands=(%s
		)
		_arguments '--help[show help]' '--version[print the version]' '1:command:{_describe command subcommands}'
		return
	fi
	shift words
	((CURRENT--))
	case $words[1] in
%s	esac
}
if [[ $funcstack[1] == _pgchute ]]; then _pgchute "$@"; else compdef _pgchute pgchute; fi
`

func zshCompletion(commands []*cli.Command) string {
	var names, cases strings.Builder
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	escape := strings.NewReplacer(`\`, `\\`, `[`, `\[`, `]`, `\]`, `:`, `\:`).Replace
	action := func(files bool, words string) string {
		if files {
			return "_files"
		}
		return "(" + words + ")"
	}
	for _, command := range commands {
		fmt.Fprintf(&names, "\n\t\t\t%s", quote(command.Name+":"+command.Usage))
		fmt.Fprintf(&cases, "\t%s) _arguments -S", command.Name)
		for _, flag := range offeredFlags(command) {
			spec := fmt.Sprintf("--%s[%s]", flag.Name, escape(flag.Help))
			if flag.Argument != "" {
				values := action(flag.takesFile(), strings.Join(flag.Choices, " "))
				spec = fmt.Sprintf("--%s=[%s]:%s:%s", flag.Name, escape(flag.Help), escape(flag.Argument), values)
			}
			if flag.Repeats {
				spec = "*" + spec
			}
			fmt.Fprintf(&cases, " \\\n\t\t%s", quote(spec))
		}
		fmt.Fprintf(&cases, " \\\n\t\t'*:argument:%s' ;;\n", action(operands(command)))
	}
	return fmt.Sprintf(zshScript, &names, &cases)
}

// fishCompletion adds values and file names to the commands and flags that urfave/cli offers.
func fishCompletion(app *cli.App) (string, error) {
	commands := listedCommands(app)
	generated, err := (&cli.App{Name: app.Name, Commands: commands}).ToFishCompletion()
	if err != nil {
		return "", err
	}
	var script strings.Builder
	script.WriteString(strings.ReplaceAll(generated, "`", ""))
	script.WriteString("complete -c pgchute -f\n")
	offer := func(files bool, words string) string {
		if files {
			return "-F"
		}
		return "-f -a '" + words + "'"
	}
	for _, command := range commands {
		within := "complete -c pgchute -n '__fish_seen_subcommand_from " + command.Name + "'"
		fmt.Fprintln(&script, within, offer(operands(command)))
		for _, flag := range listedFlags(command) {
			if flag.takesFile() || len(flag.Choices) > 0 {
				values := offer(flag.takesFile(), strings.Join(flag.Choices, " "))
				fmt.Fprintln(&script, within, "-r -l", flag.Name, values)
			}
		}
	}
	return script.String(), nil
}
