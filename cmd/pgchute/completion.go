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
		Action: func(c *cli.Context) error {
			write := map[string]func(*strings.Builder, []*cli.Command){"bash": writeBash, "zsh": writeZsh, "fish": writeFish}[c.Args().First()]
			if write == nil || c.NArg() != 1 {
				return errors.New("name one shell: bash, zsh or fish")
			}
			var script strings.Builder
			write(&script, listedCommands(c.App))
			_, err := io.WriteString(c.App.Writer, script.String())
			return err
		},
	}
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
	return append(listedFlags(command), flagEntry{name: "help", help: "show help"})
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

func writeBash(script *strings.Builder, commands []*cli.Command) {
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
			flags = append(flags, "--"+flag.name)
			if flag.argument != "" {
				fmt.Fprintf(&cases, "\t%s:--%s) %s ;;\n", command.Name, flag.name, offer(flag.takesFile(), strings.Join(flag.choices, " ")))
			}
		}
		fmt.Fprintf(&cases, "\t%s:*) flags='%s' %s ;;\n", command.Name, strings.Join(flags, " "), offer(operands(command)))
	}
	fmt.Fprintf(script, bashScript, &cases, strings.Join(names, " "))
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

func writeZsh(script *strings.Builder, commands []*cli.Command) {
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
			spec := fmt.Sprintf("--%s[%s]", flag.name, escape(flag.help))
			if flag.argument != "" {
				spec = fmt.Sprintf("--%s=[%s]:%s:%s", flag.name, escape(flag.help), escape(flag.argument), action(flag.takesFile(), strings.Join(flag.choices, " ")))
			}
			if flag.repeats {
				spec = "*" + spec
			}
			fmt.Fprintf(&cases, " \\\n\t\t%s", quote(spec))
		}
		fmt.Fprintf(&cases, " \\\n\t\t'*:argument:%s' ;;\n", action(operands(command)))
	}
	fmt.Fprintf(script, zshScript, &names, &cases)
}

const fishStart = `function __pgchute_command_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv"
end
complete -c pgchute -f
complete -c pgchute -n __pgchute_command_is -l help -d 'show help'
complete -c pgchute -n __pgchute_command_is -l version -d 'print the version'
`

func writeFish(script *strings.Builder, commands []*cli.Command) {
	quote := func(text string) string { return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'" }
	script.WriteString(fishStart)
	for _, command := range commands {
		fmt.Fprintf(script, "complete -c pgchute -n __pgchute_command_is -a %s -d %s\n", command.Name, quote(command.Usage))
		within := "complete -c pgchute -n '__pgchute_command_is " + command.Name + "'"
		if files, words := operands(command); files {
			fmt.Fprintf(script, "%s -F\n", within)
		} else {
			fmt.Fprintf(script, "%s -a '%s'\n", within, words)
		}
		for _, flag := range offeredFlags(command) {
			fmt.Fprintf(script, "%s -l %s -d %s", within, flag.name, quote(flag.help))
			if flag.takesFile() {
				script.WriteString(" -r -F")
			} else if flag.argument != "" {
				fmt.Fprintf(script, " -x -a '%s'", strings.Join(flag.choices, " "))
			}
			script.WriteString("\n")
		}
	}
}
