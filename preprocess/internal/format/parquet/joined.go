package parquet

import (
	"bytes"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// seam is where one file ends and the next starts.
const seam = magic + magic + "\x15"

// mostUnlisted is how many bytes before a footer may belong to nothing that it lists, in the search for a seam.
const mostUnlisted = 64 << 10

// checkAlone refuses files that were joined, as by cat. The last footer would be taken for that of the first file.
// It accounts for only its own file's bytes, so what is left over tells where that file starts.
func (f *footer) checkAlone(file *source.Random) error {
	leftOver := f.start - f.listedEnd()
	if leftOver < int64(len(magic)+tailSize) {
		return nil
	}
	from := max(leftOver-mostUnlisted, 0)
	around := make([]byte, leftOver+int64(len(magic))+1-from)
	if err := readAt(file, around, from); err != nil {
		return err
	}
	if bytes.Contains(around, []byte(seam)) {
		return fault.New(fault.BadFormat, "the input is several Parquet files, one after the other").AsFatal().
			WithHint("Parquet files cannot be joined. Give their folder, or a glob.")
	}
	return nil
}

// listedEnd returns the offset after the last page, index or Bloom filter.
func (f *footer) listedEnd() int64 {
	end := int64(len(magic))
	for _, g := range f.groups {
		for i := range g.Columns {
			c := &g.Columns[i]
			end = max(end,
				startOf(&c.MetaData)+c.MetaData.TotalCompressedSize,
				c.MetaData.BloomFilterOffset+int64(c.MetaData.BloomFilterLength),
				c.ColumnIndexOffset+int64(c.ColumnIndexLength),
				c.OffsetIndexOffset+int64(c.OffsetIndexLength))
		}
	}
	return end
}
