package source

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

const (
	// maxWindow is the most history that zstd or xz data may ask for. zstd
	// --long and --ultra -22 ask for 128 MiB, xz -9 for 64 MiB.
	maxWindow = 512 << 20
	// bufferSize is the size of the reads that feed a decompressor or decoder.
	bufferSize = 64 << 10
)

// decompressor turns a library's errors into faults.
type decompressor struct {
	format string
	store  store
	r      io.ReadCloser
	err    error
}

// decompressed takes over s, also when it fails. member is nil unless s is one of a zip archive.
func decompressed(s store, format string, member *zipEntry) (io.ReadCloser, error) {
	d := &decompressor{format: format, store: s}
	stored := &storeReader{store: s, end: toEnd}
	var err error
	switch {
	case member != nil:
		if d.r, err = member.open(stored); err == nil && format != "zip" {
			d.r, err = openFormat(format, d.r)
		}
	case format == "zip":
		d.r, err = openZip(s)
	default:
		d.r, err = openFormat(format, stored)
	}
	if err != nil {
		err = explain(s, format, err)
		_ = s.Close()
		return nil, err
	}
	return d, nil
}

// openFormat returns a reader of all the concatenated members in src.
func openFormat(format string, src io.Reader) (io.ReadCloser, error) {
	in := bufio.NewReaderSize(src, bufferSize)
	switch format {
	case "gzip":
		return newGzipReader(in)
	case "bzip2":
		return io.NopCloser(bzip2.NewReader(in)), nil
	case "xz":
		r, err := xz.NewReader(in, maxWindow)
		return io.NopCloser(r), err
	case "zstd":
		// With one decoder no goroutine reads ahead, so a stream is never read
		// after Close. Low-memory mode would move the whole window for every
		// megabyte of output.
		r, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1),
			zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return nil, err
		}
		return r.IOReadCloser(), nil
	}
	return nil, fault.New(fault.NotSupported, "unknown compression %q", format)
}

func (d *decompressor) Read(p []byte) (int, error) {
	if d.err != nil || len(p) == 0 {
		return 0, d.err
	}
	n, err := d.r.Read(p)
	if err == io.EOF {
		if d.err = d.store.verify(); d.err == nil {
			d.err = io.EOF
		}
	} else if err != nil {
		d.err = explain(d.store, d.format, err)
	}
	return n, d.err
}

func (d *decompressor) Close() error {
	_ = d.r.Close() // it could only repeat an error of Read
	return d.store.Close()
}

// explain names the cause of a decompressor's error.
func explain(s store, format string, err error) error {
	if e := asFault(err); e != nil {
		return e
	}
	// A file that is rewritten under the reader looks corrupt.
	if err := s.verify(); err != nil {
		return err
	}
	const hintAgain = "Copy or download the file again."
	switch {
	case errors.Is(err, xz.ErrMemlimit),
		errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fault.New(fault.LimitExceeded, "%s data needs a window of more than %d MiB", format, maxWindow>>20).
			WithHint("Decompress the file first, or compress it with a smaller window.")
	case errors.Is(err, zstd.ErrUnknownDictionary),
		errors.Is(err, xz.ErrUnsupportedCheck), errors.Is(err, xz.ErrOptions):
		return fault.New(fault.NotSupported, "%s data cannot be decompressed: %s", format, reason(format, err)).
			WithHint("Decompress the file first.")
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF), errors.Is(err, xz.ErrBuf):
		return fault.New(fault.BadFormat, "%s data is truncated: unexpected end of file", format).WithHint(hintAgain)
	}
	e := fault.New(fault.BadFormat, "%s data is corrupt, or is followed by other bytes", format).WithHint(hintAgain)
	e.Detail = "The decompressor reported: " + reason(format, err) + "."
	return e
}

func reason(format string, err error) string { return strings.TrimPrefix(err.Error(), format+": ") }

// asFault returns the fault inside err, or nil.
func asFault(err error) *fault.Error {
	e, _ := errors.AsType[*fault.Error](err)
	return e
}
