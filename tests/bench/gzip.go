package main

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// gzips load the input as one compressed file.
var gzips = against(onOrders,
	contender{name: "zcat", task: "PROGRAM 'zcat'", serial: true, prepare: fromGzip(copyFromZcat)},
	contender{name: "gzip", program: sidecar, prepare: fromGzip(callOn)},
	contender{name: "client-gzip", uncharted: true, program: sidecar, prepare: fromGzip(commandOn)})

func callOn(in *input, path string, workers int) job {
	return job{scripts: []string{in.loadCall(path, workers, "")}, reports: true}
}

func commandOn(in *input, path string, workers int) job {
	return job{command: in.loadCommand(path, workers)}
}

func copyFromZcat(_ *input, path string, _ int) job {
	command := "zcat '" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	return job{scripts: []string{fmt.Sprintf("COPY t FROM PROGRAM %s (FORMAT csv)", cluster.Literal(command))}}
}

func fromGzip(newJob func(in *input, path string, workers int) job) preparer {
	return func(_ context.Context, in *input, workers int) (job, error) {
		path, err := in.derive("input.csv.gz", func(path string) error { return compress(path, in.path) })
		return newJob(in, path, workers), err
	}
}

// compress writes one member at the default level, as the gzip command does.
func compress(to, from string) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.Create(to)
	if err != nil {
		return err
	}
	w := gzip.NewWriter(dst)
	_, err = io.Copy(w, src)
	return errors.Join(err, w.Close(), dst.Close())
}
