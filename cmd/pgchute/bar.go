package main

import (
	"os"

	"github.com/pgchute/pgchute/cmd/internal/progress"
)

type bar struct{ *progress.Bar }

func startBar(out *os.File, meter progress.Meter) bar { return bar{progress.Start(out, meter)} }

func (b bar) above(write func()) { b.Above(write) }

func (b bar) stop() { b.Stop() }
