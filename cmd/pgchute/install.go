package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/pgchute/pgchute/cmd/internal/client"
	extension "github.com/pgchute/pgchute/extension-scripts"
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
		Usage: "put the SQL helpers in a database, without CREATE EXTENSION",
		Description: `It needs a superuser, and changes nothing unless the server can run the binary.
Running it again keeps the history of loads.

Examples:
   sudo -u postgres pgchute install --dsn dbname=shop
   pgchute install --dsn postgres://admin@db/shop --program /usr/local/bin/pgchute`,
		Flags:  []cli.Flag{dsnFlag(), programFlag()},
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
	done, err := client.Install(c.Context, c.String("dsn"), program)
	if err != nil {
		return err
	}
	if done.NoDblink != nil {
		printNotice(fmt.Sprintf("loads will use one session until dblink is installed: %v", done.NoDblink))
	}
	verb := "installed pgchute"
	if done.Extension {
		verb = "refreshed the extension pgchute"
	}
	_, err = fmt.Fprintf(c.App.Writer, "%s %s in database %q; the server runs %s\n", verb, sql.Version, done.Database, program)
	return err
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
