// Package progress draws the progress bar of `pgchute load`, and keeps other output clear of it.
package progress

import (
	"os"
	"sync"
	"time"

	"github.com/cheggaaa/pb/v3"
)

// Meter tells how far a load has come. It must be safe to read at any time. A total of 0 is an unknown size.
type Meter interface {
	Read() (rows, bytes, total int64)
}

const (
	interval = 200 * time.Millisecond
	maxWidth = 79

	// Input of unknown size gets the counts alone.
	layout = `{{if .Total}}{{bar . "[" "#" "#" " " "]"}} {{percent . "%3.0f%%"}} {{end}}` +
		`{{string . "rows"}} rows, {{counters . "%[1]s"}}{{if .Total}}{{rtime . ", %s left" "%s" ""}}{{end}}`
)

// Bar is safe for concurrent use.
type Bar struct {
	mutex sync.Mutex
	line  *pb.ProgressBar // nil if there is no terminal, and after Stop
}

// Start redraws the bar until Stop. It draws nothing unless out is a terminal.
func Start(out *os.File, meter Meter) *Bar {
	line := pb.New(0).SetWriter(out).SetTemplateString(layout).SetMaxWidth(maxWidth)
	if !line.GetBool(pb.Terminal) {
		return &Bar{}
	}
	if line.Width() == 0 { // a terminal that does not know its size
		line.SetWidth(maxWidth)
	}
	// A static bar is drawn only when we say, and so never in the middle of other output.
	line.Set(pb.Static, true).Set(pb.CleanOnFinish, true).Set(pb.Bytes, true).Set(pb.SIBytesPrefix, true)
	b := &Bar{line: line.Start()}
	go func() {
		for b.draw(meter) {
			time.Sleep(interval)
		}
	}()
	return b
}

func (b *Bar) draw(meter Meter) (running bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.line == nil {
		return false
	}
	rows, bytes, total := meter.Read()
	if total > 0 {
		bytes = min(bytes, total)
	}
	b.line.SetTotal(total).SetCurrent(bytes).Set("rows", rows).Write()
	return true
}

// Above erases the bar and calls write, which should end its last line. The bar comes back below that.
func (b *Bar) Above(write func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.line != nil {
		b.line.Finish().Write() // writing a finished bar erases it
		b.line.Start()
	}
	write()
}

// Stop erases the bar for good.
func (b *Bar) Stop() {
	b.Above(func() { b.line = nil })
}
