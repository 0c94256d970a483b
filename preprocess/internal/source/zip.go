package source

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"path"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// An archive ends with this record, and then a comment whose length is the record's last field.
const (
	zipEndMagic = "PK\x05\x06"
	zipEndSize  = 22
)

// zipMethods are those beyond store and deflate that we have a decompressor for.
var zipMethods = map[uint16]string{12: "bzip2", 93: "zstd", 95: "xz"}

// largestDirectory is how many bytes an archive's list of its members may have.
const largestDirectory = 128 << 20

func (f *File) zipMemberName() (string, error) {
	s, err := f.openStore(false)
	if err != nil {
		return "", err
	}
	defer func() { _ = s.Close() }()
	member, err := zipMember(s)
	if err != nil {
		return "", explain(s, "zip", err)
	}
	return path.Base(slashed(member.Name)), nil
}

func openZip(s store) (io.ReadCloser, error) {
	member, err := zipMember(s)
	if err != nil {
		return nil, err
	}
	offset, length, err := zipRange(s, member)
	if err != nil {
		return nil, err
	}
	return zipEntryOf(member).open(&storeReader{store: window{s, offset, length}, end: toEnd})
}

// zipMember returns the archive's one file.
func zipMember(s store) (*zip.File, error) {
	archive, err := readZipDirectory(s)
	if err != nil {
		return nil, err
	}
	var files []*zip.File
	for _, file := range archive.File {
		switch name := slashed(file.Name); {
		case name == "xl/workbook.xml" || name == "xl/workbook.bin":
			return nil, unreadableFormat("an Excel workbook (xlsx)", hintSheet)
		case name == "content.xml" && archive.File[0].Name == "mimetype":
			return nil, unreadableFormat("an OpenDocument file (ods)", hintSheet)
		case file.Mode().IsDir(), strings.HasSuffix(name, "/"):
		case strings.HasPrefix(name, "__MACOSX/"), strings.HasPrefix(path.Base(name), "."):
		default:
			files = append(files, file)
		}
	}
	switch len(files) {
	case 0:
		return nil, fault.New(fault.BadFormat, "zip archive holds no file")
	case 1:
		return files[0], nil
	}
	return nil, fault.New(fault.NotSupported, "zip archive holds %d files, not one, starting with %s and %s",
		len(files), fault.Show([]byte(files[0].Name)), fault.Show([]byte(files[1].Name))).WithHint(hintMembers)
}

// slashed mends the names that some Windows tools write.
func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

func readZipDirectory(s store) (*zip.Reader, error) {
	size, err := s.size()
	if err != nil {
		return nil, err
	}
	size, err = withoutZipPadding(storeAt{s}, size)
	if err != nil {
		return nil, err
	}
	if err := checkZipClaims(storeAt{s}, size); err != nil {
		return nil, err
	}
	limited := &directoryReader{storeAt{s}, largestDirectory + 1<<20}
	archive, err := zip.NewReader(limited, size)
	limited.left = toEnd
	switch {
	case errors.Is(err, zip.ErrFormat):
		return nil, fault.New(fault.BadFormat, "zip archive is truncated or corrupt: its directory cannot be read").
			WithHint("Copy or download the file again.")
	case err != nil && !errors.Is(err, zip.ErrInsecurePath): // nothing is extracted
		return nil, err
	case len(archive.File) > mostEntries:
		return nil, tooManyEntries()
	}
	if err := checkZipExtent(storeAt{s}, size-int64(len(archive.Comment))); err != nil {
		return nil, err
	}
	return archive, nil
}

// withoutZipPadding returns where the archive ends, if only zeros follow it, and otherwise size.
func withoutZipPadding(r io.ReaderAt, size int64) (int64, error) {
	zerosFrom, err := startOfZeros(r, size)
	if err != nil || zerosFrom == size {
		return size, err
	}
	// The end record and its comment may themselves end in zeros, so only the record knows its end.
	from := max(zerosFrom-zipEndSize-math.MaxUint16, 0)
	tail := make([]byte, min(zerosFrom+zipEndSize, size)-from)
	if _, err := r.ReadAt(tail, from); err != nil {
		return 0, err
	}
	at := bytes.LastIndex(tail, []byte(zipEndMagic))
	if at < 0 || at+zipEndSize > len(tail) {
		return size, nil
	}
	comment := binary.LittleEndian.Uint16(tail[at+zipEndSize-2:])
	if end := from + int64(at) + zipEndSize + int64(comment); zerosFrom <= end && end <= size {
		return end, nil
	}
	return size, nil
}

// startOfZeros returns the offset after the last byte that is not zero.
func startOfZeros(r io.ReaderAt, size int64) (int64, error) {
	buf := make([]byte, min(size, bufferSize))
	for end := size; end > 0; {
		start := max(end-bufferSize, 0)
		block := buf[:end-start]
		if _, err := r.ReadAt(block, start); err != nil {
			return 0, err
		}
		if filled := len(bytes.TrimRight(block, "\x00")); filled > 0 {
			return start + int64(filled), nil
		}
		end = start
	}
	return 0, nil
}

// checkZipExtent fails unless the archive starts at 0 and its end record stops
// at end. archive/zip allows other bytes on both sides, and so would silently
// read just one of two concatenated archives.
func checkZipExtent(r io.ReaderAt, end int64) error {
	const endSize, locatorSize, end64Size = zipEndSize, 20, 56
	var tail [locatorSize + endSize]byte
	have := min(end, int64(len(tail)))
	if _, err := r.ReadAt(tail[int64(len(tail))-have:], end-have); err != nil {
		return err
	}
	locator, record := tail[:locatorSize], tail[locatorSize:]
	le := binary.LittleEndian
	stated := int64(le.Uint32(record[12:])) + int64(le.Uint32(record[16:])) + endSize
	if string(locator[:4]) == "PK\x06\x07" {
		stated = int64(le.Uint64(locator[8:])) + end64Size + locatorSize + endSize
	}
	if string(record[:4]) != zipEndMagic || stated != end {
		return errors.New("the archive is not the whole file")
	}
	return nil
}

// directoryReader lets package zip read no more than the largest directory, and its search for that.
type directoryReader struct {
	io.ReaderAt
	left int64
}

func (r *directoryReader) ReadAt(p []byte, off int64) (int, error) {
	if r.left -= int64(len(p)); r.left < 0 {
		return 0, directoryTooLarge()
	}
	return r.ReaderAt.ReadAt(p, off)
}

func directoryTooLarge() *fault.Error {
	return fault.New(fault.LimitExceeded, "the archive's directory has more than %d MiB", largestDirectory>>20).
		WithHint(hintUnpack)
}

// checkZipClaims refuses an archive of size bytes by what its end record says, before any memory is set aside for
// its entries. Only the record of ZIP64 can say too much.
func checkZipClaims(r io.ReaderAt, size int64) error {
	const locatorMagic, locatorSize = "PK\x06\x07", 20
	tail := make([]byte, min(size, locatorSize+zipEndSize+math.MaxUint16+1024))
	if _, err := r.ReadAt(tail, size-int64(len(tail))); err != nil {
		return err
	}
	at := bytes.LastIndex(tail, []byte(zipEndMagic)) - locatorSize
	if at < 0 || string(tail[at:at+4]) != locatorMagic {
		return nil
	}
	le := binary.LittleEndian
	var record [56]byte
	if _, err := r.ReadAt(record[:], int64(le.Uint64(tail[at+8:]))); err != nil {
		return err
	}
	switch {
	case le.Uint64(record[32:]) > mostEntries:
		return tooManyEntries()
	case le.Uint64(record[40:]) > largestDirectory:
		return directoryTooLarge()
	}
	return nil
}
