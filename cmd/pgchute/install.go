package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/pgchute/pgchute/cmd/internal/client"
	extension "github.com/pgchute/pgchute/extension-scripts"
	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

func programFlag() cli.Flag {
	return &cli.StringFlag{Name: "program", Usage: "the absolute `path` of pgchute on the server (default: this binary's)"}
}

func programPath(c *cli.Context) (string, error) {
	path := c.String("program")
	if path == "" {
		return os.Executable()
	}
	if !filepath.IsAbs(path) && path[0] != '/' {
		return "", fmt.Errorf("--program must be an absolute path, not %q", path)
	}
	return path, nil
}

func installCommand() *cli.Command {
	return &cli.Command{
		Name:  "install",
		Usage: "put the SQL helpers in a database, or bring them up to date",
		Description: `It needs a superuser, and changes nothing unless the server can run the binary.
It keeps the history of loads. Where the helpers are an extension, it updates that.

Examples:
   sudo -u postgres pgchute install --dsn dbname=shop
   sudo -u postgres pgchute install --all-databases
   pgchute install --dsn postgres://admin@db/shop --program /usr/local/bin/pgchute`,
		Flags: []cli.Flag{
			dsnFlag(),
			programFlag(),
			&cli.BoolFlag{
				Name:               "all-databases",
				Usage:              "update every database of the server that has the helpers",
				DisableDefaultText: true,
			},
		},
		Action: install,
	}
}

func install(c *cli.Context) error {
	if c.Args().Present() {
		return fmt.Errorf("install takes no arguments; name the database with --dsn dbname=%s", c.Args().First())
	}
	program, err := programPath(c)
	if err != nil {
		return err
	}
	if c.Bool("all-databases") {
		return updateAll(c, program)
	}
	done := client.Install(c.Context, c.String("dsn"), program, printNotice)
	if done.Err == nil {
		printInstallation(c.App.Writer, done, program)
	}
	return done.Err
}

func updateAll(c *cli.Context, program string) error {
	var found, failed int
	err := client.UpdateAll(c.Context, c.String("dsn"), program, printNotice, func(done client.Installation) {
		found++
		if done.Err == nil {
			printInstallation(c.App.Writer, done, program)
			return
		}
		failed++
		e := *preprocess.AsError(done.Err)
		e.Message = fmt.Sprintf("database %q: %s", done.Database, e.Message)
		printError(os.Stderr, &e)
	})
	switch {
	case err != nil:
		return err
	case failed > 0:
		return fmt.Errorf("%d of %d databases were not updated", failed, found)
	case found == 0:
		printNotice("no database has the helpers; to put them in one, name it with --dsn and leave out --all-databases")
	}
	return nil
}

func printInstallation(w io.Writer, done client.Installation, program string) {
	if done.NoDblink != nil {
		printNotice(fmt.Sprintf("loads will use one session until dblink is installed: %v", done.NoDblink))
	}
	action := "installed pgchute"
	switch {
	case done.Previous != "" && done.Previous != sql.Version:
		action = "updated pgchute from " + done.Previous + " to"
	case done.Extension:
		action = "refreshed the extension pgchute"
	}
	fmt.Fprintf(w, "%s %s in database %q; the server runs %s\n", action, sql.Version, done.Database, program)
}

// extensionFilesCommand serves "make install" and carries no promise.
func extensionFilesCommand() *cli.Command {
	return &cli.Command{
		Name: "extension-files", Hidden: true, ArgsUsage: "DIR", Flags: []cli.Flag{programFlag()},
		Action: func(c *cli.Context) error {
			program, err := programPath(c)
			if err != nil {
				return err
			}
			if c.NArg() != 1 {
				return errors.New("name the folder to write to")
			}
			if err := os.MkdirAll(c.Args().First(), 0o755); err != nil {
				return err
			}
			for name, content := range extension.Files(program) {
				if err := os.WriteFile(filepath.Join(c.Args().First(), name), []byte(content), 0o644); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
