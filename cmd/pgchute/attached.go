package main

import (
	"os"

	"github.com/pgchute/pgchute/cmd/internal/attach"
	"github.com/pgchute/pgchute/cmd/internal/pipe"
)

// runAttached is the command that foreign tables store.
func runAttached(args []string) error {
	if attach.Asks(args) {
		return attach.Answer(args, os.Stdout)
	}
	pipe.YieldToServer()
	out := &pipe.Gate{}
	err := attach.Scan(args, out)
	out.Close()
	if err != nil && pipe.StdoutIsPipe() {
		// The server forgives this status only if its query ended before the rows that
		// report err, as under LIMIT. Any other would fail that query, and with no message.
		printError(os.Stderr, err)
		os.Exit(pipe.StatusBrokenPipe)
	}
	return err
}
