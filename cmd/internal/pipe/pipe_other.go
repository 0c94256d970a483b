//go:build !linux

package pipe

import "os"

// Stdout is plain stdout, since only Linux has vmsplice.
var Stdout = os.Stdout

// Widen does nothing on this system.
func Widen() {}

// YieldToServer does nothing on this system.
func YieldToServer() {}

// WatchReader does nothing on this system.
func WatchReader() (stop func()) { return func() {} }

func writeAndAwaitRead(p []byte) (int, error) { return os.Stdout.Write(p) }
