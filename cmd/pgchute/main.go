// Command pgchute turns CSV, text, JSON and Parquet files into COPY data for PostgreSQL.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/pgchute/pgchute/cmd/internal/pipe"
	"github.com/pgchute/pgchute/cmd/internal/sidecar"
	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/scan"
	"github.com/pgchute/pgchute/sql"
)

// errReported is a failure whose message is already on stderr.
var errReported = errors.New("reported")

// Only load catches a signal. Dying of SIGINT or SIGTERM fails the server's COPY, where
// a clean exit could commit half of it, and the server forgives only SIGPIPE.
func main() {
	err := run(os.Args)
	switch {
	case err == nil:
	case errors.Is(err, errRejects):
		os.Exit(2)
	case errors.Is(err, errReported):
		os.Exit(1)
	case errors.Is(err, sidecar.ErrDiskFull):
		printError(os.Stderr, err)
		os.Exit(sidecar.DiskFullStatus)
	default:
		printError(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	// The server starts these two for every chunk, so they skip the flag parser.
	if len(args) > 1 && args[1] == "sidecar" {
		pipe.Widen()
		pipe.YieldToServer()
		return sidecar.Run(args[2:], os.Stdin, pipe.Stdout)
	}
	if len(args) > 1 && args[1] == "attached" {
		return runAttached(args[2:])
	}
	app := newApp()
	return app.Run(flagsFirst(app, args))
}

func newApp() *cli.App {
	app := &cli.App{
		Name:    "pgchute",
		Usage:   "get CSV, text, JSON and Parquet files into PostgreSQL, fast",
		Version: fmt.Sprintf("%s (scanner: %s)", sql.Version, scan.Kernel()),
		Description: `Examples:
   pgchute install --dsn dbname=shop
   psql shop -c "CALL pgchute.load('orders', '/data/orders.csv')"
   psql shop -c "\copy orders FROM PROGRAM 'pgchute emit --dsn dbname=shop --table orders orders.csv.gz'"
   pgchute load --dsn dbname=shop --table orders orders.csv.gz
   pgchute describe orders.csv`,
		Commands: append([]*cli.Command{
			loadCommand(), emitCommand(), describeCommand(), installCommand(),
			completionCommand(), extensionFilesCommand(),
		}, manualCommands()...),
		DisableSliceFlagSeparator: true,
		OnUsageError:              usageError,
		ExitErrHandler:            func(*cli.Context, error) {},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return fmt.Errorf("unknown command %q; see pgchute --help", preprocess.Redact(c.Args().First()))
			}
			return cli.ShowAppHelp(c)
		},
	}
	for _, command := range app.Commands {
		// Otherwise a file named "help" or "h" would be taken for a command.
		command.HideHelpCommand = true
		if command.OnUsageError == nil {
			command.OnUsageError = usageError
		}
	}
	return app
}

func printError(w io.Writer, err error) {
	e := preprocess.AsError(err)
	fmt.Fprintln(w, "pgchute:", e.Error())
	if e.Detail != "" {
		fmt.Fprintln(w, "DETAIL:", e.Detail)
	}
	if e.Hint != "" {
		fmt.Fprintln(w, "HINT:", withFlagNames(strings.TrimSpace(e.Hint)))
	}
}

func printNotice(notice string) { fmt.Fprintln(os.Stderr, "pgchute:", withFlagNames(notice)) }
