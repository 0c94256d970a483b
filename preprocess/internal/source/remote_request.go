package source

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// No message here may repeat a URL or what a server has sent, since either can hold a secret.

// patience is how long a server may send nothing. Tests shorten it.
var patience = 30 * time.Second

// longestWait bounds what a server can ask for with Retry-After.
const longestWait = 10 * time.Second

const statusNoSuchRange = http.StatusRequestedRangeNotSatisfiable

// passing is a fault after which a request is worth repeating.
type passing struct {
	cause *fault.Error
	wait  time.Duration
}

func (p passing) Error() string { return p.cause.Error() }
func (p passing) Unwrap() error { return p.cause }

// refusal is an answer that is no success.
type refusal struct {
	cause  *fault.Error
	status int
}

func (r refusal) Error() string { return r.cause.Error() }
func (r refusal) Unwrap() error { return r.cause }

// answer is a server's success. Reading it gives the object's bytes, and a bare io.EOF only at the end of a body.
type answer struct {
	isRange  bool
	from, to int64 // of a range
	size     int64 // of the object, or -1
	// version is empty unless a change of the content must change it. etag is empty unless it is strong.
	version, etag string
	modified      int64
	// isUnframed says that only the closing of the connection ends the body.
	isUnframed bool

	body   io.ReadCloser
	err    error // what body has returned
	ctx    context.Context
	cancel context.CancelCauseFunc
	stall  *time.Timer
}

var errStalled = errors.New("stalled")

// request asks once for the bytes of f from one offset up to another.
func request(ctx context.Context, f *File, from, to int64) (*answer, error) {
	byteRange := fmt.Sprintf("bytes=%d-", from)
	if to != toEnd {
		byteRange += strconv.FormatInt(to-1, 10)
	} else if from == 0 {
		byteRange = ""
	}
	a := &answer{}
	a.ctx, a.cancel = context.WithCancelCause(ctx)
	a.stall = time.AfterFunc(patience, func() { a.cancel(errStalled) })
	response, err := kindOf(f.Path).(protocol).get(a.ctx, f, byteRange)
	a.stall.Stop()
	if err != nil {
		defer a.cancel(nil)
		return nil, a.explain(err)
	}
	a.body = response.Body
	if err := a.readHeader(response, from); err != nil {
		_ = a.Close()
		return nil, err
	}
	return a, nil
}

func (a *answer) readHeader(r *http.Response, from int64) error {
	a.size = r.ContentLength
	a.isUnframed = r.ContentLength < 0 && len(r.TransferEncoding) == 0
	// Some servers, such as rclone's, send a range with status 200.
	a.isRange = r.StatusCode == http.StatusPartialContent || r.Header.Get("Content-Range") != "" && a.size != 0
	if a.isRange {
		var last int64
		var size string
		_, err := fmt.Sscanf(r.Header.Get("Content-Range"), "bytes %d-%d/%s", &a.from, &last, &size)
		if a.to, a.size = last+1, -1; err == nil && size != "*" {
			a.size, err = strconv.ParseInt(size, 10, 64)
		}
		if err != nil || a.from < 0 || a.from > from || a.to <= from || size != "*" && a.to > a.size {
			return fault.New(fault.IOError, "the server answered with another range than it was asked for")
		}
		a.isUnframed = false
	}
	switch strings.ToLower(r.Header.Get("Content-Encoding")) {
	case "br", "deflate", "compress":
		return unreadableFormat("sent with Content-Encoding br, deflate or compress", "Download the file first.")
	}

	etag := r.Header.Get("ETag")
	if !strings.HasPrefix(etag, "W/") {
		a.etag = strings.Trim(etag, `"`)
	}
	a.version = a.etag
	if modified, err := http.ParseTime(r.Header.Get("Last-Modified")); err == nil {
		a.modified = modified.UnixNano()
		// The time has whole seconds, so it proves nothing of a file that has changed within this one.
		if now, err := http.ParseTime(r.Header.Get("Date")); a.etag == "" && err == nil && now.After(modified) {
			a.version = strconv.FormatInt(modified.Unix(), 10) + etag
		}
	}
	return nil
}

func (a *answer) Read(p []byte) (n int, err error) {
	if a.err == nil {
		a.stall.Reset(patience)
		n, a.err = a.body.Read(p)
		a.stall.Stop()
	}
	if a.err == nil || a.err == io.EOF { //nolint:errorlint // one that is wrapped is a cut
		return n, a.err
	}
	return n, a.explain(a.err)
}

func (a *answer) Close() error {
	defer a.cancel(nil)
	return a.body.Close()
}

func (a *answer) explain(err error) error {
	if errors.Is(context.Cause(a.ctx), errStalled) {
		return stalled()
	}
	return networkError(err)
}

func stalled() passing {
	return passing{cause: fault.New(fault.IOError, "the server sent nothing for %v", patience)}
}

func cutOff() passing {
	return passing{cause: fault.New(fault.IOError, "the connection ended before the server's answer was complete")}
}

// networkError explains why a request has had no complete answer.
func networkError(err error) error {
	if e, isWrapped := errors.AsType[*url.Error](err); isWrapped {
		err = e.Err
	}
	if asFault(err) != nil {
		return err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return cutOff()
	}
	if e, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err); isUntrusted {
		return fault.New(fault.IOError, "could not verify the server's certificate: %v", e.Err).
			WithHint("To trust another authority, set SSL_CERT_FILE for the process that reads.")
	}
	// Package http puts whatever it repeats in quotes.
	text, _, _ := strings.Cut(err.Error(), `"`)
	e := fault.New(fault.IOError, "could not read from the server: %s", strings.TrimRight(text, ": "))
	if dns, isLookup := errors.AsType[*net.DNSError](err); isLookup && dns.IsNotFound {
		return e
	}
	return passing{cause: e}
}

// statusError explains an answer that is no success. reason is a word for it, or empty.
func statusError(r *http.Response, reason string) error {
	status := strings.TrimSpace(fmt.Sprintf("%d %s", r.StatusCode, http.StatusText(r.StatusCode)))
	if reason != "" {
		status += " (" + reason + ")"
	}
	e := fault.New(fault.IOError, "the server answered %s", status)
	switch r.StatusCode {
	case http.StatusNotFound, http.StatusGone:
		e.Code = fault.UndefinedFile
	case http.StatusUnauthorized, http.StatusForbidden:
		e.Code = fault.NoPermission
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		seconds, _ := strconv.ParseUint(r.Header.Get("Retry-After"), 10, 16)
		return passing{e, min(time.Duration(seconds)*time.Second, longestWait)}
	}
	return refusal{e, r.StatusCode}
}

// tune makes a transport fit for ranges side by side: each has a connection of its own, and comes as it is stored.
func tune(t *http.Transport) {
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP1(true)
	t.DisableCompression = true
	t.MaxIdleConnsPerHost = 4 * mostRequests
}
