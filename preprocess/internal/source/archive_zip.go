package source

import (
	"archive/zip"
	"bufio"
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"

	"github.com/klauspost/compress/flate"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// zipEntry is what a zip archive's directory says of a member, so that reading it need not read that again.
type zipEntry struct {
	Method uint16 `json:"method"`
	Length uint64 `json:"length"` // of the content
	CRC    uint32 `json:"crc"`
	NoCRC  bool   `json:"no_crc,omitempty"` // some writers leave it 0
	// Encrypted members are refused only when they are read, like any other file that cannot be.
	Encrypted bool `json:"encrypted,omitempty"`
}

func (f *File) zipEntry() *zipEntry {
	if f.entry == nil {
		return nil
	}
	return f.entry.Zip
}

func zipEntryOf(member *zip.File) *zipEntry {
	const encrypted, hasDescriptor = 1, 8
	return &zipEntry{
		Method:    member.Method,
		Length:    member.UncompressedSize64,
		CRC:       member.CRC32,
		NoCRC:     member.CRC32 == 0 && member.Flags&hasDescriptor == 0,
		Encrypted: member.Flags&encrypted != 0,
	}
}

func (l *Lister) scanZip(archive *File, offer offerFunc) error {
	r, err := archive.OpenRandom()
	if err != nil {
		return err
	}
	defer r.Close()
	if err := l.offerZipMembers(archive, r.store, offer); err != nil {
		return explain(r.store, "zip", err)
	}
	return nil
}

func (l *Lister) offerZipMembers(archive *File, s store, offer offerFunc) error {
	directory, err := readZipDirectory(s)
	if err != nil {
		return err
	}
	var wanted []*File
	for _, member := range directory.File {
		name, err := memberName(slashed(member.Name))
		if err != nil {
			return err
		}
		if member.Mode().IsDir() && member.UncompressedSize64 == 0 {
			continue
		}
		err = offer(name, func() (*File, error) {
			f := &File{Path: archive.Path + "/" + name, ModTime: member.Modified.UnixNano()}
			if member.Mode()&fs.ModeSymlink != 0 {
				return nil, noPlainFile(f.Path)
			}
			f.entry = &entry{Archive: archive, Zip: zipEntryOf(member)}
			f.entry.Offset, f.Size, err = zipRange(s, member)
			wanted = append(wanted, f)
			return f, err
		})
		if err != nil {
			return err
		}
	}
	// Members that share their bytes could make any amount of content from a small archive.
	slices.SortFunc(wanted, func(a, b *File) int { return cmp.Compare(a.entry.Offset, b.entry.Offset) })
	for i := 1; i < len(wanted); i++ {
		if wanted[i-1].entry.Offset+wanted[i-1].Size > wanted[i].entry.Offset {
			return errors.New("two members overlap")
		}
	}
	for i := 0; i < len(wanted) && err == nil && !archive.Seekable(); i++ {
		f := wanted[i]
		err = l.copyMember(f.entry, io.NewSectionReader(storeAt{s}, f.entry.Offset, f.Size))
	}
	return err
}

// zipRange returns where a member's stored bytes are in its archive.
func zipRange(s store, member *zip.File) (offset, length int64, err error) {
	size, err := s.size()
	if err != nil {
		return 0, 0, err
	}
	if offset, err = member.DataOffset(); err != nil {
		return 0, 0, err
	}
	if offset < 0 || offset > size || member.CompressedSize64 > uint64(size-offset) {
		return 0, 0, errors.New("a member reaches beyond the archive")
	}
	return offset, int64(member.CompressedSize64), nil
}

// open returns the content of a member, given its stored bytes.
func (z *zipEntry) open(stored io.Reader) (r io.ReadCloser, err error) {
	format, isKnown := zipMethods[z.Method]
	switch {
	case z.Encrypted:
		return nil, unreadableFormat("an encrypted zip archive", hintUnpack)
	case z.Method == zip.Store:
		r = io.NopCloser(stored)
	case z.Method == zip.Deflate:
		r = flate.NewReader(bufio.NewReaderSize(stored, bufferSize))
	case isKnown:
		r, err = openFormat(format, stored)
	default:
		return nil, fault.New(fault.NotSupported, "zip compression method %d is not supported", z.Method).
			WithHint("Unpack the archive first. Windows uses method 9 (Deflate64) for large files.")
	}
	return &zipChecker{ReadCloser: r, want: z}, err
}

// zipChecker holds a member's content to the length and the checksum that the directory gives.
type zipChecker struct {
	io.ReadCloser
	want   *zipEntry
	length uint64
	crc    uint32
}

func (c *zipChecker) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.length += uint64(n)
	c.crc = crc32.Update(c.crc, crc32.IEEETable, p[:n])
	switch atEnd := errors.Is(err, io.EOF); {
	case c.length > c.want.Length:
		return 0, zip.ErrFormat
	case atEnd && c.length < c.want.Length:
		return 0, io.ErrUnexpectedEOF
	case atEnd && c.crc != c.want.CRC && !c.want.NoCRC:
		return n, zip.ErrChecksum
	}
	return n, err
}
