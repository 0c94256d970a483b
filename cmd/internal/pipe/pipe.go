// Package pipe manages stdout where it is the pipe of a COPY ... FROM PROGRAM.
//
//	emitter --> Gate (attached tables only) --> Stdout --> pipe --> server
//
// The emitter and the server share the machine, so each copy and context switch here comes out of the server's time.
// Widen, YieldToServer and Stdout cut them down, and WatchReader ends the process once the server has stopped reading.
// All of that needs Linux. On other systems, Stdout is os.Stdout and the rest does nothing.
package pipe

import "os"

// StatusBrokenPipe is the exit status that a shell reports for death by SIGPIPE.
// The server forgives it, and no other, from a program that it has stopped reading.
const StatusBrokenPipe = 141

// StdoutIsPipe reports whether stdout is a pipe, and not a file or a terminal.
func StdoutIsPipe() bool {
	info, err := os.Stdout.Stat()
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}
