package main

import (
	"io"
	"os"

	"github.com/pgchute/pgchute/cmd/internal/attach"
)

// runAttached is the command that foreign tables store.
func runAttached(args []string) error {
	if attach.Asks(args) {
		return attach.Answer(args, os.Stdout)
	}
	yieldToServer()
	out := &gate{}
	err := attach.Scan(args, out)
	if out.stopWatching != nil {
		out.stopWatching()
	}
	if info, statErr := os.Stdout.Stat(); err != nil && statErr == nil && info.Mode()&os.ModeNamedPipe != 0 {
		// The server forgives this status only if its query ended before the rows that
		// report err, as under LIMIT. Any other would fail that query, and with no message.
		printError(os.Stderr, err)
		os.Exit(statusOfBrokenPipe)
	}
	return err
}

const statusOfBrokenPipe = 141

// gate is stdout, whose first write returns only once the server has begun to
// read. Each process of a parallel query starts every part's program, but reads few of them.
type gate struct{ stopWatching func() }

func (g *gate) Write(p []byte) (int, error) {
	sent, err := g.open(p)
	if err != nil {
		return sent, err
	}
	n, err := stdout.Write(p[sent:])
	return sent + n, err
}

// Swap lends full to the pipe where stdout can: see output.
func (g *gate) Swap(full []byte) ([]byte, error) {
	if s, ok := io.Writer(stdout).(interface{ Swap([]byte) ([]byte, error) }); ok && g.stopWatching != nil {
		return s.Swap(full)
	}
	_, err := g.Write(full)
	return full[:0], err
}

// open returns how many bytes of p it has sent.
func (g *gate) open(p []byte) (sent int, err error) {
	if g.stopWatching != nil || len(p) == 0 {
		return 0, nil
	}
	sent, err = offer(p[:1])
	widenPipe()
	g.stopWatching = watchReader()
	return sent, err
}
