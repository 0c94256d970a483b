package source

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

const (
	tarBlock = 512
	// A compressed tar may hold mostRatio times its own size, or anyUnpacked bytes if that is more.
	mostRatio   = 1000
	anyUnpacked = 1 << 30
)

func isTar(head []byte) bool {
	magic := string(head[min(257, len(head)):min(265, len(head))])
	return magic == "ustar\x0000" || magic == "ustar  \x00"
}

// tarInput counts the bytes that package tar has taken.
type tarInput struct {
	io.Reader
	offset, limit int64
}

func (in *tarInput) Read(p []byte) (int, error) {
	if in.offset > in.limit {
		return 0, tooMuchUnpacked()
	}
	n, err := in.Reader.Read(p)
	in.offset += int64(n)
	return n, err
}

// Seek lets package tar pass over a member. If it fails, that reads instead.
func (in *tarInput) Seek(offset int64, whence int) (at int64, err error) {
	seeker, canSeek := in.Reader.(io.Seeker)
	if !canSeek {
		return 0, errors.ErrUnsupported
	}
	if at, err = seeker.Seek(offset, whence); err == nil {
		in.offset = at
	}
	return at, err
}

func tooMuchUnpacked() *fault.Error {
	const message = "the archive holds more than %d GiB, and more than %d times its own size"
	return fault.New(fault.LimitExceeded, message, anyUnpacked>>30, mostRatio).WithHint(hintUnpack)
}

func (l *Lister) scanTar(archive *File, offer offerFunc) error {
	in := &tarInput{limit: toEnd}
	if archive.Seekable() {
		r, err := archive.OpenRandom()
		if err != nil {
			return err
		}
		defer r.Close()
		in.Reader = io.NewSectionReader(r, 0, r.Size())
	} else {
		r, err := archive.openContent(true)
		if err != nil {
			return err
		}
		defer r.Close()
		in.Reader = r
		if archive.Stored() {
			in.limit = max(min(archive.Size, toEnd/mostRatio)*mostRatio, anyUnpacked)
		}
	}
	err := l.offerTarMembers(archive, in, offer)
	if err == nil || asFault(err) != nil {
		return err
	}
	// A file that is rewritten under the reader looks corrupt.
	if err := Verify([]*File{archive}); err != nil {
		return err
	}
	message := "the file is no zip or tar archive, or is corrupt"
	if errors.Is(err, io.ErrUnexpectedEOF) {
		message = "the file is no zip or tar archive, or is truncated"
	}
	return fault.New(fault.BadFormat, "%s", message).WithHint("Copy or download the file again.")
}

func (l *Lister) offerTarMembers(archive *File, in *tarInput, offer offerFunc) error {
	members := tar.NewReader(in)
	for count, end := 0, int64(0); ; count++ {
		header, err := members.Next()
		switch {
		case errors.Is(err, io.EOF):
			return checkTarEnd(in, end)
		case err != nil && !errors.Is(err, tar.ErrInsecurePath): // no name is ever used as a path
			return err
		case count == mostEntries:
			return tooManyEntries()
		case header.Size > in.limit-in.offset:
			return tooMuchUnpacked()
		}
		name, err := memberName(header.Name)
		if err != nil {
			return err
		}
		end = in.offset
		if isPlainFile(header) {
			end += header.Size
		}
		if header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		err = offer(name, func() (*File, error) {
			f := &File{Path: archive.Path + "/" + name, Size: header.Size, ModTime: header.ModTime.UnixNano()}
			f.entry = &entry{Archive: archive, Offset: in.offset}
			switch {
			case !isPlainFile(header):
				return nil, noPlainFile(f.Path)
			case archive.Seekable():
				return f, nil
			}
			return f, l.copyMember(f.entry, members)
		})
		if err != nil {
			return err
		}
	}
}

// isPlainFile reports whether a member's content is the bytes that follow its header.
func isPlainFile(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return false
		}
	}
	return header.Typeflag == tar.TypeReg || header.Typeflag == tar.TypeCont
}

func noPlainFile(path string) error {
	return fault.InFile(path, fault.New(fault.NotSupported, "the member is a link, a device or a sparse file").
		WithHint("Give a pattern that leaves it out, or unpack the archive."))
}

// checkTarEnd reads what follows the last member, which stops at end, and so has any checksum checked.
// Package tar takes an archive that is cut between two members for complete, and ignores a second one.
func checkTarEnd(in *tarInput, end int64) error {
	if in.offset-end < tarBlock {
		return io.ErrUnexpectedEOF
	}
	for buf := make([]byte, bufferSize); ; {
		n, err := in.Read(buf)
		switch {
		case bytes.Count(buf[:n], []byte{0}) < n:
			return fault.New(fault.BadFormat, "the tar archive is followed by other bytes").WithHint(hintUnpack)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}
