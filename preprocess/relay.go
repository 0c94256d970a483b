package preprocess

import (
	"cmp"
	"errors"
	"io"
	"runtime"
	"slices"
)

// A Stream converts on several cores if it has enough input. Beyond a few, the one COPY that reads it is the limit.
const (
	mostRunners = 4
	legSize     = 2 << 20
	// legBuffers bounds what a runner may write ahead of its turn.
	legBuffers = 32
)

// runners returns how many goroutines should convert p.
func (p *Plan) runners() int {
	piped := slices.ContainsFunc(p.c.Files, func(f plannedFile) bool { return !f.Source.Stored() })
	if piped || p.Work() < 2*cmp.Or(int64(p.c.Options.ChunkSize), legSize) {
		return 1
	}
	return min(runtime.GOMAXPROCS(0), mostRunners)
}

// leg is one chunk of a relay. Its emitter's output goes to full, which is closed once err is set.
type leg struct {
	emitter
	err   error
	full  chan []byte
	spare chan []byte
	stop  <-chan struct{}
}

var errAbandoned = errors.New("the relay has ended")

// Swap implements swapper.
func (l *leg) Swap(full []byte) ([]byte, error) {
	select {
	case l.full <- full:
	case <-l.stop:
		return full[:0], errAbandoned
	}
	select {
	case empty := <-l.spare:
		return empty, nil
	default:
		return make([]byte, 0, cap(full)), nil
	}
}

func (l *leg) Write(p []byte) (int, error) {
	_, err := l.Swap(slices.Clone(p))
	return len(p), err
}

// relay does for all of e's plan what e.emit does for a chunk, with several chunks under way at once.
func (e *emitter) relay(runners int, text bool) error {
	// One leg is being written out, and the others wait in line.
	legs, stop := make(chan *leg, runners), make(chan struct{})
	defer close(stop)
	spare := make(chan []byte, legBuffers*(runners+1))
	go startLegs(e.plan.Clone(), text, legs, func() *leg { return &leg{full: make(chan []byte, legBuffers), spare: spare, stop: stop} })
	for l := range legs {
		for buf := range l.full {
			if _, err := e.out.Write(buf); err != nil {
				return err
			}
			select {
			case spare <- buf[:0]:
			default:
			}
		}
		if e.declined, e.outcome.Notices = l.declined, append(e.outcome.Notices, l.outcome.Notices...); l.err != nil {
			return l.err
		}
	}
	return nil
}

// startLegs cuts p, which it changes, and starts each leg once there is room for it in line.
func startLegs(p *Plan, text bool, legs chan<- *leg, newLeg func() *leg) {
	defer close(legs)
	p.c.Options.ChunkSize = cmp.Or(p.c.Options.ChunkSize, legSize)
	if p.c.Target != nil {
		p.c.Target = new(*p.c.Target)
		p.c.Target.OneStatement = false // all legs go into one COPY
	}
	cutter := p.NewCutter(1)
	defer cutter.Close()
	for {
		chunk, err := cutter.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		l, own := newLeg(), p.Clone()
		l.emitter, l.err, chunk.Text = emitter{plan: own, out: l, columns: own.outputOf}, err, text
		select {
		case legs <- l:
		case <-l.stop:
			return
		}
		if err != nil {
			close(l.full)
			return
		}
		go func() {
			defer close(l.full)
			l.err = errors.Join(l.emit(chunk), l.flush())
		}()
	}
}
