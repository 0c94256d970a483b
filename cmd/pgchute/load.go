package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/pgchute/pgchute/cmd/internal/client"
	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/cmd/internal/progress"
	"github.com/pgchute/pgchute/preprocess"
)

// errRejects is a load that has committed, but rejected rows or left files out.
var errRejects = errors.New("committed with rejects")

func loadCommand() *cli.Command {
	return &cli.Command{
		Name:      "load",
		Usage:     "load files or URLs over several connections, all or nothing",
		ArgsUsage: "FILE...",
		Description: `FILE is a file, a directory, a glob, members of an archive, a URL, or - for stdin.
It needs no superuser, and nothing installed in the database.
The exit status is 0 when clean, 2 when committed with rejects or without some files, and 1 on failure.

Examples:
   pgchute load --dsn dbname=shop --table orders orders.csv.gz
   pgchute load --table orders --mode upsert --max-errors 100 --rejects bad.csv 'orders-*.csv'
   curl -s https://example.com/events.ndjson | pgchute load --table events --create --min-rows 1 -`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "table", Usage: "the `table` to load, as in SQL"},
			&cli.IntFlag{
				Name:        "workers",
				Usage:       "load over `N` connections",
				DefaultText: fmt.Sprintf("from cores and size, at most %d", policy.MostWorkers),
			},
			&cli.BoolFlag{
				Name:               "create",
				Usage:              "if the table is missing, create it with inferred types",
				DisableDefaultText: true,
			},
			&cli.StringFlag{
				Name:  "mode",
				Value: policy.DefaultMode(),
				Usage: "the `mode`: " + policy.Either(policy.ModeNames()),
			},
			&cli.StringSliceFlag{
				Name:        "key",
				Usage:       "the conflict `columns` in mode " + policy.Either(policy.KeyedModeNames()),
				DefaultText: "the primary key",
			},
			&cli.BoolFlag{
				Name:               "skip-unchanged",
				Usage:              "in an upsert, do not write the rows that would stay the same",
				DisableDefaultText: true,
			},
			&cli.StringFlag{Name: "newer", Usage: "update a row only if this `column` is greater in the input"},
			&cli.BoolFlag{
				Name:               "rebuild",
				Usage:              "drop the indexes and foreign keys, load, and restore them, in one transaction",
				DisableDefaultText: true,
			},
			&cli.StringSliceFlag{
				Name:      "compute",
				Usage:     "fill a column from SQL on the input's fields, as `column=expression`",
				KeepSpace: true,
			},
			&cli.StringFlag{Name: "filter", Usage: "load only the rows that meet this SQL `condition`"},
			&cli.BoolFlag{
				Name:               "add-columns",
				Usage:              "add a column of the inferred type for each field that has none",
				DisableDefaultText: true,
			},
			&cli.StringFlag{
				Name:  "on-file-error",
				Value: "fail",
				Usage: "the `action` for a file that cannot be read or matched: fail or skip",
			},
			&cli.Int64Flag{Name: "max-errors", Usage: "reject up to `N` bad rows, or any number with -1"},
			&cli.Float64Flag{
				Name:        "max-error-percent",
				Usage:       "reject bad rows, unless they exceed this `percent` of all",
				DefaultText: "none",
			},
			&cli.StringFlag{
				Name:        "rejects",
				Usage:       "write bad rows to this `file`, and their errors to the same with .log",
				DefaultText: "stderr",
			},
			&cli.Int64Flag{Name: "min-rows", Usage: "fail if the input has fewer than `N` good rows"},
			&cli.BoolFlag{Name: "allow-empty", Usage: "succeed if no file matches", DisableDefaultText: true},
			&cli.BoolFlag{
				Name:               "dry-run",
				Usage:              "list the bad rows and files, and change nothing in the database",
				DisableDefaultText: true,
			},
			&cli.BoolFlag{Name: "json", Usage: "print the result as JSON", DisableDefaultText: true},
			dsnFlag(),
		}, readFlags()...),
		Action: load,
	}
}

func load(c *cli.Context) error {
	started := time.Now()
	result := client.Result{Table: c.String("table")}
	request, err := loadRequest(c)
	if err == nil {
		ctx := cancelOnSignal(c.Context)
		bar := progress.Start(os.Stderr, request.Meter)
		request.Notify = func(notice string) { bar.Above(func() { printNotice(notice) }) }
		result, err = client.Load(ctx, request)
		bar.Stop()
	}
	if c.Bool("json") {
		printResult(c.App.Writer, result, request.DryRun, time.Since(started), err)
	} else if err == nil {
		fmt.Fprintln(c.App.Writer, summary(result, request.DryRun, time.Since(started)))
	} else if result.RejectFiles != nil {
		printNotice("the rejects so far are in " + strings.Join(result.RejectFiles, ", "))
	}
	if err == nil && (result.RowsRejected > 0 || result.FilesSkipped > 0) {
		return errRejects
	}
	return err
}

func loadRequest(c *cli.Context) (r client.Request, err error) {
	r = client.Request{
		DSN:         c.String("dsn"),
		Table:       c.String("table"),
		Sources:     c.Args().Slice(),
		FixedChunks: c.IsSet("chunk-size"),
		Create:      c.Bool("create"),
		DryRun:      c.Bool("dry-run"),
		Rejects:     c.String("rejects"),
		Meter:       &client.Meter{},
		Arguments: policy.Arguments{
			Mode:          c.String("mode"),
			MaxErrors:     c.Int64("max-errors"),
			Atomic:        true,
			AllowEmpty:    c.Bool("allow-empty"),
			Rebuild:       c.Bool("rebuild"),
			SkipUnchanged: c.Bool("skip-unchanged"),
			AddColumns:    c.Bool("add-columns"),
			OnFileError:   c.String("on-file-error"),
		},
	}
	if c.IsSet("workers") {
		r.Workers = new(c.Int("workers"))
	}
	if c.IsSet("min-rows") {
		r.Arguments.MinRows = new(c.Int64("min-rows"))
	}
	if c.IsSet("newer") {
		r.Arguments.Newer = new(c.String("newer"))
	}
	if c.IsSet("filter") {
		r.Arguments.Filter = new(c.String("filter"))
	}
	if r.Arguments.Compute, err = parseCompute(c.StringSlice("compute")); err != nil {
		return r, err
	}
	if c.IsSet("key") {
		for name := range strings.SplitSeq(strings.Join(c.StringSlice("key"), ","), ",") {
			r.Arguments.Key = append(r.Arguments.Key, strings.TrimSpace(name))
		}
	}
	if c.IsSet("max-error-percent") {
		r.Arguments.MaxErrorPercent = policy.Percent(fmt.Sprint(c.Float64("max-error-percent")))
	}
	switch {
	case r.Table == "":
		return r, errors.New("name the table with --table")
	case len(r.Sources) == 0:
		return r, errors.New("name a file to read, or - for stdin")
	}
	r.Options, err = readOptions(c)
	return r, err
}

// parseCompute reads the values of --compute.
func parseCompute(values []string) (map[string]string, error) {
	compute := map[string]string{}
	for _, value := range values {
		column, expression, found := strings.Cut(value, "=")
		column = strings.TrimSpace(column)
		if !found || column == "" {
			return nil, fmt.Errorf("--compute takes column=expression, not %q", value)
		}
		if _, twice := compute[column]; twice {
			return nil, fmt.Errorf("--compute names column %q twice", column)
		}
		compute[column] = expression
	}
	return compute, nil
}

func summary(r client.Result, dryRun bool, took time.Duration) string {
	var notes []string
	if r.RowsUpdated > 0 {
		notes = append(notes, fmt.Sprintf("%d of them updated", r.RowsUpdated))
	}
	if r.RowsSkipped > 0 {
		notes = append(notes, fmt.Sprintf("%d skipped", r.RowsSkipped))
	}
	if r.RowsDeleted > 0 {
		notes = append(notes, fmt.Sprintf("%d deleted", r.RowsDeleted))
	}
	if r.RowsRejected > 0 {
		note := fmt.Sprintf("%d rejected", r.RowsRejected)
		if r.RejectFiles != nil {
			note += ": see " + strings.Join(r.RejectFiles, ", ")
		}
		notes = append(notes, note)
	}
	if r.FilesSkipped > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d files left out", r.FilesSkipped, r.Files+r.FilesSkipped))
	}
	line := fmt.Sprintf("loaded %d rows into %s in %.2f s", r.RowsLoaded, r.Table, took.Seconds())
	switch {
	case dryRun:
		line = fmt.Sprintf("dry run: %d rows are good for %s, and none was loaded", r.RowsLoaded, r.Table)
	case r.Workers == 1:
		line += " over 1 connection"
	default:
		line += fmt.Sprintf(" over %d connections", r.Workers)
	}
	if notes != nil {
		line += " (" + strings.Join(notes, ", ") + ")"
	}
	return line
}

func printResult(w io.Writer, r client.Result, dryRun bool, took time.Duration, err error) {
	report := struct {
		State string `json:"state"`
		client.Result
		Seconds float64           `json:"seconds"`
		Error   *preprocess.Error `json:"error,omitempty"`
	}{State: "done", Result: r, Seconds: took.Round(time.Millisecond).Seconds()}
	if dryRun {
		report.State = "checked"
	}
	if err != nil {
		report.State = "failed"
		report.Error = preprocess.AsError(err)
		if report.Error.Code == client.Interrupted {
			report.State = "interrupted"
		}
	}
	_ = json.NewEncoder(w).Encode(report) // the exit status must tell of the load
}
