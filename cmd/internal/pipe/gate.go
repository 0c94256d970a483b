package pipe

import "io"

// Gate writes to Stdout, but its first write returns only once the server has begun to read. Each process of a
// parallel query starts the program of every part and reads few of them, so the others should do no work.
//
// From that write until Close, it also does as WatchReader does. The zero value is ready for use.
type Gate struct {
	stopWatching func() // nil until the first write
}

// swapper is a writer that can keep the caller's buffer, and give another in its place.
type swapper interface {
	Swap(full []byte) (empty []byte, err error)
}

// Write implements io.Writer.
func (g *Gate) Write(p []byte) (int, error) {
	if g.isOpen() || len(p) == 0 {
		return Stdout.Write(p)
	}
	first, err := writeAndAwaitRead(p[:1])
	Widen()
	g.stopWatching = WatchReader()
	if err != nil {
		return first, err
	}
	rest, err := Stdout.Write(p[first:])
	return first + rest, err
}

// Swap writes full, which the caller must not touch again, and returns an empty buffer.
func (g *Gate) Swap(full []byte) ([]byte, error) {
	out, canSwap := io.Writer(Stdout).(swapper)
	if canSwap && g.isOpen() {
		return out.Swap(full)
	}
	_, err := g.Write(full)
	return full[:0], err
}

// Close leaves the exit status to the caller, and stdout open. Call it once, after the last write.
func (g *Gate) Close() {
	if g.isOpen() {
		g.stopWatching()
	}
}

func (g *Gate) isOpen() bool { return g.stopWatching != nil }
