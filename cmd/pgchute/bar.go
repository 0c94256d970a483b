package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/pgchute/pgchute/cmd/internal/client"
)

// bar shows a load's progress on a terminal. It uses no library, since the start-up of each would be paid for every chunk.
type bar struct {
	out     *os.File
	meter   *client.Meter
	started time.Time

	mutex   sync.Mutex
	width   int // of what is showing
	stopped bool
}

const barInterval = 200 * time.Millisecond

// startBar draws nothing unless out is a terminal.
func startBar(out *os.File, meter *client.Meter) *bar {
	b := &bar{out: out, meter: meter, started: time.Now()}
	if info, err := out.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		go func() {
			for b.draw() {
				time.Sleep(barInterval)
			}
		}()
	}
	return b
}

func (b *bar) draw() (again bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if rows, bytes, total := b.meter.Read(); !b.stopped {
		line := barLine(rows, bytes, total, time.Since(b.started))
		fmt.Fprintf(b.out, "\r%-*s", b.width, line)
		b.width = max(b.width, len(line))
	}
	return !b.stopped
}

func barLine(rows, bytes, total int64, spent time.Duration) string {
	const cells = 24
	counts := fmt.Sprintf("%d rows, %.0f MB", rows, float64(bytes)/1e6)
	if total == 0 {
		return counts
	}
	share := min(float64(bytes)/float64(total), 1)
	line := fmt.Sprintf("[%-*s] %3.0f%% %s", cells, strings.Repeat("#", int(share*cells)), share*100, counts)
	if share > 0 && share < 1 {
		line += fmt.Sprintf(", %v left", time.Duration(float64(spent)*(1-share)/share).Round(time.Second))
	}
	return line
}

// above clears the bar's line for write.
func (b *bar) above(write func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.width > 0 {
		fmt.Fprintf(b.out, "\r%*s\r", b.width, "")
	}
	b.width = 0
	write()
}

func (b *bar) stop() { b.above(func() { b.stopped = true }) }
