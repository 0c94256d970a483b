package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/pgchute/pgchute/cmd/internal/client"
	"github.com/pgchute/pgchute/cmd/internal/pipe"
	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
)

func emitCommand() *cli.Command {
	return &cli.Command{
		Name:      "emit",
		Usage:     "write files to stdout as the data of one COPY",
		ArgsUsage: "FILE...",
		Description: `FILE is a file, a directory, a glob, members of an archive, a URL, or - for stdin.
The output is UTF-8.
Without --table or --schema, fields keep the file's order.

Examples:
   COPY t FROM PROGRAM 'pgchute emit /data/x.csv.gz';
   \copy t FROM PROGRAM 'pgchute emit --table t x.csv'
   COPY t FROM PROGRAM 'pgchute emit --schema ''id int'' --output binary --part 1/4 /data/x.csv' (FORMAT binary);`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{
				Name: "table", Usage: "match fields with the columns of this `table`, asking the server for them",
			},
			&cli.StringFlag{Name: "schema", Usage: "match fields with these `columns`, written as in CREATE TABLE"},
			&cli.StringFlag{
				Name: "output", Value: "text", Usage: "COPY's `format`: text, or binary with --table or --schema",
			},
			&cli.StringFlag{Name: "part", Usage: "write only share `I/N` of the rows, counting from 1"},
			dsnFlag(),
		}, readFlags()...),
		OnUsageError: func(c *cli.Context, err error, _ bool) error {
			// The flags are unparsed, but the server should still get the format that it expects.
			binary := slices.Contains(flagsFirst(c.App, os.Args), "--output=binary")
			return abort(&preprocess.Stream{Out: os.Stdout, Binary: binary}, usageError(c, err, true))
		},
		Action: func(c *cli.Context) error {
			stream := &preprocess.Stream{Out: os.Stdout, Binary: c.String("output") == "binary"}
			var told policy.Told
			stream.Notify = func(notice string) {
				if told.IsNew(notice) {
					printNotice(notice)
				}
			}
			err := emit(c, stream)
			return abort(stream, err)
		},
	}
}

func emit(c *cli.Context, stream *preprocess.Stream) (err error) {
	if output := c.String("output"); output != "text" && output != "binary" {
		return fmt.Errorf("--output must be text or binary, not %q", output)
	}
	if c.IsSet("part") {
		stream.Part, stream.Parts, err = parsePart(c.String("part"))
		if err != nil {
			return err
		}
	}
	if !c.Args().Present() {
		return errors.New("name a file to read, or - for stdin")
	}
	options, err := readOptions(c)
	if err != nil {
		return err
	}
	var target *preprocess.Target
	switch {
	case c.IsSet("table") && c.IsSet("schema"):
		return errors.New("give --table or --schema, not both")
	case c.IsSet("table"):
		target, err = client.Target(c.Context, c.String("dsn"), c.String("table"))
	case c.IsSet("schema"):
		target, err = preprocess.ParseSchema(c.String("schema"))
	}
	if err != nil {
		return err
	}
	pipe.Widen()
	stopWatching := pipe.WatchReader()
	defer stopWatching()
	return stream.Write(c.Args().Slice(), options, target)
}

func parsePart(text string) (part, parts int, err error) {
	i, n, _ := strings.Cut(text, "/")
	part, errPart := strconv.Atoi(i)
	parts, errParts := strconv.Atoi(n)
	if errPart != nil || errParts != nil || part < 1 || part > parts {
		return 0, 0, fmt.Errorf("--part must be I/N with I from 1 to N, not %q", text)
	}
	return part, parts, nil
}

// abort ends the output with rows that no table accepts, so that a COPY which ignores the exit status fails too.
// It does nothing if cause is nil, or if a person is reading the output.
func abort(stream *preprocess.Stream, cause error) error {
	if cause == nil {
		return nil
	}
	info, err := os.Stdout.Stat()
	if err == nil && info.Mode()&os.ModeCharDevice != 0 {
		return cause
	}
	// The server forgives SIGPIPE from a program that it stopped reading, so a failure must not end that way.
	signal.Ignore(syscall.SIGPIPE)
	printError(os.Stderr, cause)
	_ = stream.Abort(cause) // the exit status still tells
	return errReported
}
