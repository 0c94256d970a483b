package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/pgchute/pgchute/tests/internal/cluster"
	"github.com/pgchute/pgchute/tests/internal/workload"
)

// compareWithCopy loads one generated file both ways, and fails if the rows differ.
func compareWithCopy(ctx context.Context, out io.Writer, scale float64) error {
	orders, err := workload.Named("orders")
	if err != nil {
		return err
	}
	return withDemo(ctx, out, func(d *demo) error {
		path, err := d.generate(orders, scale)
		if err != nil {
			return err
		}
		if _, err := d.conn.Exec(ctx, orders.CreateSQL("by_copy")+";"+orders.CreateSQL("by_pgchute")); err != nil {
			return err
		}
		copyTime, want, err := d.timeLoad(ctx, "by_copy", orders.CopySQL("by_copy", path))
		if err != nil {
			return err
		}
		loadTime, got, err := d.timeLoad(ctx, "by_pgchute",
			fmt.Sprintf("CALL pgchute.load('by_pgchute', %s, '%s')", cluster.Literal(path), orders.Options()))
		if err != nil {
			return err
		}
		if got != want {
			return fmt.Errorf("the tables differ: COPY stored %+v, pgchute %+v", want, got)
		}
		fmt.Fprintf(out, "\nThe rows are equal: %d in each table, with the same checksum.\n", got.Rows)
		fmt.Fprintf(out, "plain COPY    %5.2f s\npgchute.load  %5.2f s  (%.1fx the speed)\n",
			copyTime.Seconds(), loadTime.Seconds(), copyTime.Seconds()/loadTime.Seconds())
		return nil
	})
}

func (d *demo) generate(w workload.Workload, scale float64) (string, error) {
	path, err := w.WriteFile(d.cluster.FilesDir, scale)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(d.out, "\nGenerated %s: %d rows, %.0f MB.\n", info.Name(), w.Rows(scale), float64(info.Size())/1e6)
	return path, d.cluster.Share(path)
}

func (d *demo) timeLoad(ctx context.Context, table, sql string) (time.Duration, cluster.Contents, error) {
	// Neither load should pay for writing out what came before it.
	if _, err := d.conn.Exec(ctx, "CHECKPOINT"); err != nil {
		return 0, cluster.Contents{}, err
	}
	start := time.Now()
	if err := d.run(ctx, sql); err != nil {
		return 0, cluster.Contents{}, err
	}
	elapsed := time.Since(start)
	fmt.Fprintf(d.out, "Time: %.2f s\n", elapsed.Seconds())
	contents, err := cluster.ReadContents(ctx, d.conn, table)
	return elapsed, contents, err
}
