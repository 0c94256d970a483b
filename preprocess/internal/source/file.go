// Package source turns paths and URLs into streams of UTF-8.
//
//	argument --List--> File --Inspect--> File, with its fingerprint, compression and encoding
//
//	file, object, member or recorded stream --> decompress --> drop BOM --> decode --> caller
//
// Inspect looks at the content once. The File that it returns can travel to
// another process as JSON and be read there with no further detection. A stage
// with nothing to do is left out, so plain UTF-8 goes from the kernel straight
// into the caller's buffer.
//
// Only a bare io.EOF means a clean end. Every other error is a *fault.Error.
// A sequence that is invalid in its encoding is no error here: it comes out as one
// byte of invalid UTF-8, for the stage that knows the line and column to report.
package source

import (
	"io"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// headSize is how much content Inspect judges by.
const headSize = 1024

// File is an inspected input. Readers of a regular file are independent of
// each other and may run at the same time.
type File struct {
	// Path can be shown and stored. That of a URL lacks its secret parts.
	Path string
	// Size is the stored size, before decompression. A stream has none until it is spooled.
	Size          int64
	ModTime       int64 // nanoseconds since 1970
	Inode, Device uint64
	Compression   string // "", gzip, zstd, bzip2, xz or zip
	Encoding      string // PostgreSQL's name, or UTF16LE, UTF16BE, UTF32LE or UTF32BE
	BOM           int    // bytes of byte order mark
	Stream        bool   // stdin, a FIFO or a device; stays set after Spool
	// ChecksumMask is XORed into the checksum, so that the same bytes can count as another file.
	ChecksumMask uint64

	growing bool
	headSum uint32     // of a growing file, whose mtime proves nothing
	member  string     // the name of a zip archive's one file
	spool   string     // where Spool put the stream
	stream  *recording // nil after Spool, and in other processes
	meter   *Meter     // see Metered

	entry  *entry                  // of an archive's member
	object *object                 // of a remote file that is no stream
	url    string                  // with its secret parts, which JSON leaves out
	front  *atomic.Pointer[[]byte] // an object's first bytes, while it is planned

	identified   bool
	unidentified error // why it could not be
}

// Config says how Inspect takes a file.
type Config struct {
	// Encoding is any name that LookupEncoding knows. If it is empty the file
	// is UTF-8, unless a BOM or unmistakable UTF-16 says otherwise.
	Encoding string
	// Raw applies COPY's rules: the encoding is not detected and a BOM is data.
	// Compression is still detected.
	Raw bool
	// Growing lets the file be appended to. Only its first Size bytes are read.
	Growing bool
}

// Inspect is File.Inspect for a local file, or "-" for stdin.
func Inspect(path string, c Config) (*File, error) { return (&File{Path: path}).Inspect(c) }

// Identify takes the fingerprint of a listed file, unless it has one. It opens a stream, until Close.
func (f *File) Identify() error {
	if f.identified || f.entry != nil || f.unidentified != nil {
		return f.unidentified
	}
	err := f.kind().identify(f)
	f.identified = err == nil
	return err
}

// IsLocal reports whether Path is one that the operating system knows.
func (f *File) IsLocal() bool { return f.entry == nil && !IsURL(f.Path) }

// IsMember reports whether f lies in an archive.
func (f *File) IsMember() bool { return f.entry != nil }

// IsCopied reports whether f is a member that was copied out when its archive was listed.
func (f *File) IsCopied() bool { return f.entry != nil && f.entry.Copied }

// IsRepeatable reports whether another process that lists f can tell that it reads the same.
func (f *File) IsRepeatable() bool { return !f.origin().Stream }

// Key tells apart the streams of one process. It may hold a secret.
func (f *File) Key() string { return f.Path + f.url }

// Inspect returns a copy of a listed file that has its fingerprint, its compression
// and its encoding. Only a stream stays open, until Close.
func (f *File) Inspect(c Config) (*File, error) {
	f = new(*f)
	f.growing = c.Growing && f.IsLocal()
	if c.Encoding != "" {
		var err error
		if c.Encoding, err = LookupEncoding(c.Encoding); err != nil {
			return nil, err
		}
	}
	if err := f.Identify(); err != nil {
		return nil, err
	}
	if err := f.inspectContent(c); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

// InspectCopy returns the File for some content of the file at path, which is now stored elsewhere. That must be
// uncompressed and have no byte order mark. Nothing is detected.
func InspectCopy(path, stored, encoding string) (f *File, err error) {
	f = &File{Path: stored}
	if f.Encoding, err = LookupEncoding(encoding); err != nil {
		return nil, err
	}
	err = local{}.identify(f)
	f.Path, f.spool = path, stored
	return f, err
}

func (f *File) inspectContent(c Config) error {
	if f.zipEntry() != nil {
		f.Compression = "zip"
	}
	head, err := f.head()
	if err != nil {
		return err
	}
	// A member of a zip archive may be a compressed file, but no further archive.
	if found := compressionOf(head); found != "" && found != f.Compression {
		if f.Compression = found; found == "zip" {
			if f.member, err = f.zipMemberName(); err != nil {
				return err
			}
		}
		if head, err = f.head(); err != nil {
			return err
		}
	}
	if err := refuseBinary(head, f.Compression); err != nil {
		return err
	}
	if isParquet(head) {
		f.Encoding = "UTF8"
		return nil
	}
	f.Encoding, f.BOM, err = chooseEncoding(head, c)
	return err
}

// head returns the start of the content, decompressed if f.Compression is set.
func (f *File) head() ([]byte, error) {
	r, err := f.openContent(false)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	return io.ReadAll(io.LimitReader(r, headSize))
}

// Name returns the name whose extension tells the format: the base name
// without a compression suffix, or that of a zip archive's member.
func (f *File) Name() string {
	name := filepath.Base(f.Path)
	if f.member != "" {
		name = f.member
	}
	switch ext := filepath.Ext(name); strings.ToLower(ext) {
	case ".gz", ".gzip", ".bgz", ".zst", ".zstd", ".bz2", ".bzip2", ".xz", ".zip":
		return strings.TrimSuffix(name, ext)
	}
	return name
}

// Open returns the whole content as UTF-8, decompressed and without its BOM.
// It may be called again and again: what is read of a stream is recorded.
func (f *File) Open() (io.ReadCloser, error) { return f.open(false) }

// OpenLast is Open, except that a stream is no longer recorded and so cannot
// be opened afterwards.
func (f *File) OpenLast() (io.ReadCloser, error) { return f.open(true) }

func (f *File) open(last bool) (io.ReadCloser, error) {
	r, err := f.openContent(last)
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, r, int64(f.BOM)); err != nil {
		_ = r.Close()
		return nil, fault.From(err)
	}
	return decoded(r, f.Encoding)
}

// openContent returns the decompressed bytes.
func (f *File) openContent(last bool) (io.ReadCloser, error) {
	// A zip archive is read from its end, so all of it must stay recorded.
	s, err := f.openStore(last && f.Compression != "zip")
	if err != nil {
		return nil, err
	}
	if f.Compression == "" {
		return &storeReader{store: s, end: toEnd}, nil
	}
	return decompressed(s, f.Compression, f.zipEntry())
}

// Splittable reports whether the file can be read from any offset and scanned
// for ASCII without being decoded. A stream can be once it is spooled.
//
// A remote file is not, even where ranges are served: finding where its records
// end would download it a second time. Its one reader fetches ranges side by side.
func (f *File) Splittable() bool {
	c := findCharset(f.Encoding)
	isRemote := f.origin().object != nil && !f.IsCopied()
	return f.Seekable() && !isRemote && c != nil && c.keepsASCII()
}

// OpenRaw returns the bytes from start up to end (or Size, if that is less) as
// they are stored. Offsets count the BOM. The file must be Splittable.
func (f *File) OpenRaw(start, end int64) (io.ReadCloser, error) {
	if !f.Splittable() {
		return nil, fault.New(fault.NotSupported, "this input can only be read whole")
	}
	if end = min(end, f.Size); start < 0 || start > end {
		return nil, fault.New(fault.BadOption, "bytes %d to %d are not within a file of %d bytes", start, end, f.Size)
	}
	s, err := f.openStore(false)
	if err != nil {
		return nil, err
	}
	return &storeReader{store: s, off: start, end: end}, nil
}

// OpenRange returns the bytes of OpenRaw as UTF-8. Neither offset may fall inside a character.
func (f *File) OpenRange(start, end int64) (io.ReadCloser, error) {
	r, err := f.OpenRaw(start, end)
	if err != nil {
		return nil, err
	}
	return decoded(r, f.Encoding)
}

// IsSpooled reports whether f is a stream that is read from its copy.
func (f *File) IsSpooled() bool { return f.spool != "" }

// Close releases a stream and its recording. It leaves stdin open, and a spooled copy in place.
func (f *File) Close() error {
	if f.stream == nil {
		return nil
	}
	return f.stream.release()
}
