package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// loadOwnFile infers a table for the file, loads it and shows the result.
func loadOwnFile(ctx context.Context, out io.Writer, file, options string) error {
	if options != "" {
		if err := json.Unmarshal([]byte(options), new(map[string]any)); err != nil {
			return fmt.Errorf(`the options must be a JSON object, such as {"delimiter": ";"}: %w`, err)
		}
	}
	src, err := openInput(file)
	if err != nil {
		return err
	}
	defer src.Close()

	return withDemo(ctx, out, func(d *demo) error {
		path, err := d.handOver(src)
		if err != nil {
			return err
		}
		args := "'t', " + cluster.Literal(path)
		if options != "" {
			args += ", " + cluster.Literal(options)
		}
		if err := d.run(ctx, "SELECT pgchute.create_table("+args+")"); err != nil {
			return err
		}
		if err := d.show(ctx, `SELECT attname AS "column", format_type(atttypid, atttypmod) AS type
			FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum`); err != nil {
			return err
		}
		if err := d.run(ctx, "CALL pgchute.load("+args+")"); err != nil {
			return err
		}
		for _, query := range []string{"SELECT count(*) FROM t", "SELECT * FROM t LIMIT 10"} {
			fmt.Fprintf(out, "\n=# %s;\n", query)
			if err := d.show(ctx, query); err != nil {
				return err
			}
		}
		return nil
	})
}

func openInput(file string) (*os.File, error) {
	// Most shells leave the tilde in FILE=~/x.csv alone.
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		file = filepath.Join(os.Getenv("HOME"), rest)
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a directory: the demo takes one file", file)
	}
	return os.Open(file)
}

// handOver copies src to where the server can read it. The name stays, as its
// extension tells the format.
func (d *demo) handOver(src *os.File) (string, error) {
	path := filepath.Join(d.cluster.FilesDir, filepath.Base(src.Name()))
	dst, err := os.Create(path)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(dst, src)
	return path, errors.Join(err, dst.Close(), d.cluster.Share(path))
}
