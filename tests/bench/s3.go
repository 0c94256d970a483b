package main

import (
	"context"
	"path/filepath"
)

// objects load the input from an S3 server on this machine, whose work counts towards their time.
var objects = []contender{
	{name: "s3", only: onOrders, versus: "pgchute", uncharted: true, program: sidecar, prepare: fromS3(callOn)},
	{
		name: "client-s3", only: onOrders, versus: "client", uncharted: true,
		program: sidecar, prepare: fromS3(commandOn),
	},
}

func fromS3(newJob func(in *input, path string, workers int) job) preparer {
	return func(_ context.Context, in *input, workers int) (_ job, err error) {
		if in.s3 == nil {
			if in.s3, err = in.cluster.StartS3(true); err != nil {
				return job{}, err
			}
		}
		key, err := filepath.Rel(in.cluster.FilesDir, in.path)
		return newJob(in, "s3://"+key, workers), err
	}
}

// stopS3 ends the server, if a contender has started one.
func (b *bench) stopS3() {
	if b.s3 != nil {
		b.s3.Stop()
		b.s3 = nil
	}
}
