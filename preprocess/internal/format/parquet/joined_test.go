package parquet

import (
	"slices"
	"strings"
	"testing"

	meta "github.com/parquet-go/parquet-go/format"
)

func TestJoinedFilesAreRefused(t *testing.T) {
	of := func(values ...int32) draft {
		return scalars(leafOf(meta.Int32, meta.Required), int32(len(values)), meta.Plain, plain(values))
	}
	empty := of()
	empty.pages = nil
	empty.finish = func(m *meta.FileMetaData) { m.RowGroups = nil }
	// Its footer leaves the last page unlisted, as older writers do a Bloom filter.
	padded := of(7)
	padded.pages = append(padded.pages, draftPage{dictionary: true, values: make([]byte, 100)})
	padded.finish = func(m *meta.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.TotalCompressedSize -= 100 }

	first := of(make([]int32, mostUnlisted)...).bytes()
	for i, last := range []draft{of(3, 4), empty, padded} {
		if rows, err := readAll(t, t.TempDir(), last.bytes(), "int4"); err != nil || len(rows) != int(last.rows) {
			t.Errorf("file %d alone: got %q, %v", i, rows, err)
		}
		for _, before := range [][]byte{of(1, 2).bytes(), first} {
			rows, err := readAll(t, t.TempDir(), slices.Concat(before, last.bytes()), "int4")
			if err == nil || !strings.Contains(err.Error(), "several Parquet files") {
				t.Errorf("file %d after another: got %q, %v", i, rows, err)
			}
		}
	}
}
