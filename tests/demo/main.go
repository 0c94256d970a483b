// Command demo shows pgchute at work in a throwaway cluster. It races plain
// COPY on a generated file or, with -file, infers a table for yours and loads it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

func main() {
	file := flag.String("file", "", "a file of your own to load")
	options := flag.String("options", "", "read options for that file, as a JSON object")
	flag.Parse()

	var err error
	switch {
	case flag.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q: name a file with -file", flag.Arg(0))
	case *file != "":
		err = loadOwnFile(context.Background(), os.Stdout, *file, *options)
	case *options != "":
		err = errors.New("read options need a file to apply to")
	default:
		err = compareWithCopy(context.Background(), os.Stdout, 1)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, cluster.Explain(err))
		os.Exit(1)
	}
}

// demo is a session that shows its statements and notices as psql would.
type demo struct {
	out     io.Writer
	cluster *cluster.Cluster
	conn    *pgx.Conn
}

// withDemo runs show in a new cluster that has the extension, then removes it.
func withDemo(ctx context.Context, out io.Writer, show func(*demo) error) error {
	fmt.Fprintln(out, "Building pgchute and starting a throwaway PostgreSQL cluster...")
	c, err := cluster.Start(cluster.Config{Durable: true, Settings: map[string]string{"autovacuum": "off"}})
	if err != nil {
		return err
	}
	defer c.Stop()
	config, err := pgx.ParseConfig(c.DSN("postgres"))
	if err != nil {
		return err
	}
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { fmt.Fprintf(out, "%s: %s\n", n.Severity, n.Message) }
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	fmt.Fprintf(out, "PostgreSQL %d is running.\n", c.Version)

	d := &demo{out, c, conn}
	if err := d.run(ctx, "CREATE EXTENSION pgchute CASCADE"); err != nil {
		return err
	}
	return show(d)
}

func (d *demo) run(ctx context.Context, sql string) error {
	fmt.Fprintf(d.out, "\n=# %s;\n", sql)
	_, err := d.conn.Exec(ctx, sql)
	return err
}
