package parquet

import (
	"encoding/binary"
	"errors"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	// tailSize is that of the footer's length and the magic.
	tailSize = 8
	// likelyFooter is read at once, to save a second read.
	likelyFooter = 64 << 10
)

// footer is a file's metadata, checked so that each row group has a chunk for each leaf of the schema.
type footer struct {
	fields []*node
	groups []meta.RowGroup
	// size is that of the file, and start where the footer begins.
	size, start int64
}

func footerOf(f *source.File) (*footer, error) {
	file, err := f.OpenRandom()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	footer, err := readFooter(file)
	if err != nil {
		return nil, err
	}
	return footer, footer.checkAlone(file)
}

func readFooter(file *source.Random) (f *footer, err error) {
	defer explain(file, &err)
	data, err := readMetadata(file)
	if err != nil {
		return nil, err
	}
	var m meta.FileMetaData
	if _, err := decodeThrift(data, &m); errors.Is(err, errTooDeep) {
		return nil, fault.New(fault.LimitExceeded,
			"the Parquet footer has more than %d columns times row groups, or is nested too deeply", maxEntries)
	} else if err != nil {
		return nil, damaged("its footer cannot be read (%v)", err)
	}
	f = &footer{groups: m.RowGroups, size: file.Size(), start: file.Size() - tailSize - int64(len(data))}
	var leaves int
	if f.fields, leaves, err = parseSchema(m.Schema); err != nil {
		return nil, err
	}
	var rows int64
	for i, g := range f.groups {
		if len(g.Columns) != leaves || g.NumRows < 0 || g.NumRows > maxRows-rows {
			return nil, damaged("row group %d claims %d rows and %d of %d columns",
				i+1, g.NumRows, len(g.Columns), leaves)
		}
		rows += g.NumRows
	}
	// One writer leaves the total at 0.
	if m.NumRows != rows && m.NumRows != 0 {
		return nil, damaged("it claims %d rows, but its row groups have %d", m.NumRows, rows)
	}
	return f, nil
}

// readMetadata returns the footer's bytes.
func readMetadata(file *source.Random) ([]byte, error) {
	size := file.Size()
	tail := make([]byte, min(size, likelyFooter))
	if err := readAt(file, tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	switch ending := string(tail[max(len(tail)-len(magic), 0):]); {
	case ending == encryptedMagic:
		return nil, encrypted()
	case ending != magic || len(tail) < len(magic)+tailSize:
		return nil, fault.New(fault.BadFormat, "the file does not end with a Parquet footer").AsFatal().
			WithHint("It may be truncated, or still being written. If it is not Parquet, set option format.")
	}
	length := int64(binary.LittleEndian.Uint32(tail[len(tail)-tailSize:]))
	tail = tail[:len(tail)-tailSize]
	switch {
	case length > size-tailSize-int64(len(magic)):
		return nil, damaged("its footer claims %d bytes, in a file of %d", length, size)
	case length > maxFooter:
		return nil, tooLarge("the size of the Parquet footer", length, maxFooter).
			WithHint("Write the file again with fewer row groups.")
	case length <= int64(len(tail)):
		return tail[int64(len(tail))-length:], nil
	}
	data := make([]byte, length)
	return data, readAt(file, data, size-tailSize-length)
}

func encrypted() *fault.Error {
	return fault.New(fault.NotSupported, "the Parquet file is encrypted, which pgchute does not read")
}

// readAt fills p, which must lie within the file.
func readAt(file *source.Random, p []byte, offset int64) error {
	if n, err := file.ReadAt(p, offset); n < len(p) {
		return fault.From(err) // io.EOF must not pass for the end of the rows
	}
	return nil
}

// startOf returns the offset of a column chunk's first page.
func startOf(c *meta.ColumnMetaData) int64 {
	// Writers put 0 for a page that the chunk lacks.
	if c.DictionaryPageOffset > 0 && (c.DictionaryPageOffset < c.DataPageOffset || c.DataPageOffset == 0) {
		return c.DictionaryPageOffset
	}
	return c.DataPageOffset
}

// contentOf estimates the bytes that some fields would take as CSV.
func (f *footer) contentOf(fields []*node) int64 {
	const usualValue = 6
	var bytes float64
	for _, g := range f.groups {
		for _, field := range fields {
			for _, leaf := range field.leaves {
				c := &g.Columns[leaf.column].MetaData
				bytes += max(float64(c.TotalUncompressedSize), usualValue*float64(c.NumValues), 0)
			}
		}
	}
	return int64(min(bytes, maxRows))
}
