package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// mostTries is how many requests in a row may give no byte.
const mostTries = 5

// firstPause precedes the third try, and doubles for each further one. Tests shorten it.
var firstPause = 500 * time.Millisecond

// download reads a range of an object. After a fault that may pass, it asks again for the rest.
type download struct {
	ctx      context.Context
	cancel   context.CancelFunc
	file     *File
	off, end int64
	// Every answer must be of this version and size. With isFirst, the first answer sets them.
	version string
	size    int64
	isFirst bool
	first   *answer
	// needsRange makes an answer with the whole object fail with errNoRanges.
	needsRange bool

	answer *answer // the one being read
}

var errNoRanges = errors.New("the server ignores ranges")

func newDownload(ctx context.Context, f *File, from, to int64) *download {
	d := &download{file: f, off: from, end: to, size: -1}
	d.ctx, d.cancel = context.WithCancel(ctx)
	if f.object != nil {
		d.version, d.size = f.object.Version, f.Size
	}
	return d
}

func (d *download) Read(p []byte) (n int, err error) {
	if d.off >= d.end || d.off == d.size {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), d.end-d.off)]
	err = d.retry(func() error {
		if n, err = d.readOnce(p); n > 0 {
			return nil // the next read meets the error again
		}
		return err
	})
	d.off += int64(n)
	return n, err
}

// retry repeats try while it fails with a fault that may pass, within mostTries.
func (d *download) retry(try func() error) error {
	return retry(d.ctx, func() error {
		err := try()
		if p, mayPass := errors.AsType[passing](err); mayPass {
			d.hangUp()
			// Without a version, the rest might be that of other content.
			if d.version == "" && d.off > 0 {
				return p.cause.WithHint("Load it again. The server gives no ETag, so the download could not go on.")
			}
		}
		return err
	})
}

func retry(ctx context.Context, try func() error) error {
	for tries, pause := 1, time.Duration(0); ; tries, pause = tries+1, max(2*pause, firstPause) {
		err := try()
		p, mayPass := errors.AsType[passing](err)
		if !mayPass {
			return err
		}
		if tries == mostTries {
			p.cause.Message += fmt.Sprintf(" (tried %d times)", tries)
			return p.cause
		}
		select {
		case <-time.After(max(pause, p.wait)):
		case <-ctx.Done():
			return p.cause
		}
	}
}

func (d *download) readOnce(p []byte) (int, error) {
	// A server may answer with less than was asked for.
	if a := d.answer; a != nil && a.isRange && d.off == a.to {
		d.hangUp()
	}
	if d.answer == nil {
		if err := d.connect(); err != nil {
			return 0, err
		}
	}
	if d.answer.isRange {
		p = p[:min(int64(len(p)), d.answer.to-d.off)]
	}
	n, err := d.answer.Read(p)
	if errors.Is(err, io.EOF) && (d.answer.isRange || d.off+int64(n) < d.size) {
		err = cutOff()
	}
	return n, err
}

// connect gets an answer whose next byte is the one at d.off.
func (d *download) connect() error {
	a, err := d.ask(d.off, d.end)
	if err != nil {
		return err
	}
	d.answer = a
	if !a.isRange && d.needsRange {
		return errNoRanges
	}
	if _, err = io.CopyN(io.Discard, a, d.off-a.from); errors.Is(err, io.EOF) {
		return cutOff()
	}
	return err
}

// ask sends one request, and holds its answer to the version.
func (d *download) ask(from, to int64) (*answer, error) {
	isNew := d.isFirst && d.off == 0
	a, err := request(d.ctx, d.file, from, to)
	if r, isRefusal := errors.AsType[refusal](err); isRefusal {
		switch {
		case r.status == statusNoSuchRange && from == 0: // an empty object has none
			a, err = request(d.ctx, d.file, 0, toEnd)
		case r.status == statusNoSuchRange:
			err = changed("cut short")
		case r.cause.Code == fault.UndefinedFile && !isNew:
			err = changed("removed")
		}
	}
	switch {
	case err != nil:
		return nil, err
	case isNew:
		d.first, d.version, d.size = a, a.version, a.size
	case a.version != d.version || d.version == "" || a.size >= 0 && d.size >= 0 && a.size != d.size:
		_ = a.Close()
		return nil, changed("modified")
	}
	return a, nil
}

// checkVersion fails if the object has changed. A file that a server reads as it is rewritten shows that only so.
func (d *download) checkVersion() error {
	d.isFirst = false
	return d.retry(func() error {
		a, err := d.ask(0, 1)
		if err != nil {
			return err
		}
		_, _ = a.Read(make([]byte, 2)) // a connection can serve again once its answer has been read
		return a.Close()
	})
}

func (d *download) hangUp() {
	if d.answer != nil {
		_ = d.answer.Close() // nothing was written
		d.answer = nil
	}
}

func (d *download) Close() error {
	d.hangUp()
	d.cancel()
	return nil
}
