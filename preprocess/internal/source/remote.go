package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// The kinds of source that are read over HTTP differ only in their listing and in how they send a request.
//
//	remoteStore --ranges, side by side--> download --again after a fault--> request --> protocol.get
//
// The first answer decides how an object is read:
//
//	it has a version, and ranges are served   by ranges, from any offset
//	it has an ETag and a size                 from its start, as often as needed
//	otherwise                                 once, like a pipe

// protocol is a kind of source that is read over HTTP.
type protocol interface {
	// get sends one request for f, with byteRange as its header Range unless that is empty.
	// An answer that is no success comes as a refusal, and a fault that may pass as a passing.
	get(ctx context.Context, f *File, byteRange string) (*http.Response, error)
	// sumOf returns the checksum that stands for the content of f with a strong ETag, or 0 if none can.
	sumOf(f *File, etag string) int64
}

const (
	// frontSize is how much the first request asks for. It is enough to plan most files.
	frontSize = 256 << 10
	// mostRequests is how many are under way at once, for one reader or for one list of files.
	mostRequests = 8
)

// object is the fingerprint of a remote file, beyond its size. A plan carries its JSON.
type object struct {
	// Version is the ETag, or else the time of the last change.
	Version  string `json:"version"`
	NoRanges bool   `json:"no_ranges,omitempty"`
	// Sum, unless it is 0, takes the place of the content's checksum, so that skip_loaded need download nothing.
	Sum int64 `json:"sum,omitempty"`
	// HasSecret says that Path lacks part of the URL.
	HasSecret bool `json:"has_secret,omitempty"`
}

// versionSum gives an object's Sum. Those are kept in databases: this must never change.
func versionSum(scope, etag string) int64 { return int64(xxh3.HashString(scope+"\x00"+etag) | 1) }

// identifyRemote asks for the front of f. If a listing has given it a fingerprint, it is held to that.
func identifyRemote(p protocol, f *File) error {
	d := newDownload(context.Background(), f, 0, frontSize)
	d.isFirst = f.object == nil
	front, err := io.ReadAll(io.LimitReader(d, frontSize))
	if err != nil {
		_ = d.Close()
		return err
	}
	if !d.isFirst {
		f.keepFront(front)
		return d.Close()
	}

	first := d.first
	o := &object{Version: first.version, NoRanges: !first.isRange, HasSecret: f.url != "" && f.url != f.Path}
	if first.etag != "" {
		o.Sum = p.sumOf(f, first.etag)
	}
	f.ModTime = first.modified
	// A zip archive is read from its end. Summing the pieces of a file would also take ranges.
	canRestart := o.Sum != 0 && compressionOf(front) != "zip"
	if first.size >= 0 && o.Version != "" && (first.isRange || canRestart) {
		f.Size, f.object = first.size, o
		f.keepFront(front)
		return d.Close()
	}
	return f.becomeStream(d, front)
}

// becomeStream goes on with the download that has given the front of f.
func (f *File) becomeStream(d *download, front []byte) error {
	if d.first.isRange && d.first.size != int64(len(front)) {
		// Nothing would show that a further range is of the same content.
		_ = d.Close()
		d = newDownload(context.Background(), f, 0, toEnd)
		d.isFirst = true
		var err error
		if front, err = io.ReadAll(io.LimitReader(d, headSize)); err != nil {
			_ = d.Close()
			return err
		}
	}
	if d.first.isUnframed && compressionOf(front) == "" {
		_ = d.Close()
		return fault.New(fault.NotSupported, "the server does not say where the file ends, so a cut would go unseen").
			WithHint("Have it send Content-Length or chunks, or compress the file. Or download the file first.")
	}
	d.end = toEnd
	f.Stream, f.stream = true, &recording{src: remoteStream{io.MultiReader(bytes.NewReader(front), d), d}}
	return nil
}

// remoteStream checks at its end that the object has not changed meanwhile, if anything can show that.
type remoteStream struct {
	io.Reader
	download *download
}

func (s remoteStream) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if d := s.download; errors.Is(err, io.EOF) && d.version != "" {
		if err := d.checkVersion(); err != nil {
			return n, err
		}
	}
	return n, err
}

// Close may be called while a Read is waiting.
func (s remoteStream) Close() error {
	s.download.cancel()
	return nil
}

func (f *File) keepFront(front []byte) {
	f.front = new(atomic.Pointer[[]byte])
	f.front.Store(&front)
}

// dropFront also takes the front from the copies of f.
func (f *File) dropFront() {
	if f.front != nil {
		f.front.Store(nil)
	}
}

// Ahead yields files for planning. It fetches the fronts of the next few objects of a listing meanwhile,
// and frees each after its turn.
func Ahead(files []*File) iter.Seq[*File] {
	return func(yield func(*File) bool) {
		fetched := make([]chan *File, len(files))
		started := 0
		for i, f := range files {
			for ; started < min(i+mostRequests, len(files)); started++ {
				if next := files[started]; next.object != nil && !next.identified {
					fetched[started] = make(chan *File, 1)
					go next.fetchFront(fetched[started])
				}
			}
			if fetched[i] != nil {
				f = <-fetched[i]
			}
			goOn := yield(f)
			f.dropFront()
			if !goOn {
				return
			}
		}
	}
}

// fetchFront sends a copy of f that is identified, or that has the reason why it is not.
func (f File) fetchFront(done chan<- *File) {
	f.unidentified = f.Identify()
	done <- &f
}

// Authorize gives files, which came from JSON, the secret parts of their URL. arg is the source that named them.
// It calls arg only if one of them has such parts.
func Authorize(files []*File, arg func() (string, error)) (err error) {
	var source string
	for _, f := range files {
		f = f.origin()
		if f.object == nil || !f.object.HasSecret {
			continue
		}
		if source == "" {
			if source, err = arg(); err != nil {
				return err
			}
		}
		before, _, after := cutPath(source)
		_, path, _ := cutPath(f.Path)
		if Redact(before+path) == f.Path {
			f.url = before + path + after
		}
	}
	return nil
}
