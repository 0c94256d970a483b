package parquet

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"os"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/format"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// This file writes what DuckDB, which the server tests use, does not: older forms, and files that claim too much.

// draft is a file of one row group, whose schema is one field with one leaf.
type draft struct {
	schema []meta.SchemaElement
	rows   int64
	pages  []draftPage
	// edit may change each header, and finish the footer.
	edit   func(*meta.PageHeader)
	finish func(*meta.FileMetaData)
}

type draftPage struct {
	entries          int32
	repeats, defined []byte
	encoding         meta.Encoding
	values           []byte
	v2, dictionary   bool
}

func leafOf(t meta.Type, repetition meta.FieldRepetitionType) meta.SchemaElement {
	return meta.SchemaElement{Name: "v", Type: thrift.New(t), RepetitionType: thrift.New(repetition)}
}

func groupOf(name string, repetition meta.FieldRepetitionType) meta.SchemaElement {
	return meta.SchemaElement{Name: name, NumChildren: thrift.New[int32](1), RepetitionType: thrift.New(repetition)}
}

func as(converted deprecated.ConvertedType, e meta.SchemaElement) meta.SchemaElement {
	e.ConvertedType = thrift.New(converted)
	return e
}

func plain(values ...any) (data []byte) {
	for _, v := range values {
		data = must(binary.Append(data, binary.LittleEndian, v))
	}
	return data
}

func marshal(v any) []byte { return must(thrift.Marshal(new(thrift.CompactProtocol), v)) }

func (d draft) bytes() []byte {
	var present, repeats uint
	for _, e := range d.schema {
		present += min(uint(e.RepetitionType.V), 1)
		repeats += uint(e.RepetitionType.V) / 2
	}
	file := []byte(magic)
	column := meta.ColumnMetaData{
		Type: d.schema[len(d.schema)-1].Type.V, DataPageOffset: int64(len(file)),
		Encoding: []meta.Encoding{meta.Plain}, PathInSchema: []string{"v"},
	}
	for _, p := range d.pages {
		header, content := p.encode(bits.Len(repeats), bits.Len(present))
		if d.edit != nil {
			d.edit(&header)
		}
		file = append(append(file, marshal(&header)...), content...)
		if !p.dictionary {
			column.NumValues += int64(p.entries)
		}
	}
	column.TotalCompressedSize = int64(len(file) - len(magic))
	m := meta.FileMetaData{
		Version: 1, NumRows: d.rows, Schema: append([]meta.SchemaElement{groupOf("root", meta.Required)}, d.schema...),
		RowGroups: []meta.RowGroup{{NumRows: d.rows, Columns: []meta.ColumnChunk{{MetaData: column}}}},
	}
	if d.finish != nil {
		d.finish(&m)
	}
	return withFooter(file, marshal(&m))
}

func withFooter(file, footer []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(append(file, footer...), uint32(len(footer))), magic...)
}

func (p draftPage) encode(repeatBits, definedBits int) (header meta.PageHeader, content []byte) {
	add := func(levels []byte, bitWidth int) (size int32) {
		if bitWidth == 0 || p.dictionary {
			return 0
		}
		runs := must((&rle.Encoding{BitWidth: bitWidth}).EncodeLevels(nil, levels))
		if !p.v2 {
			content = binary.LittleEndian.AppendUint32(content, uint32(len(runs)))
		}
		content = append(content, runs...)
		return int32(len(runs))
	}
	repeats, defined := add(p.repeats, repeatBits), add(p.defined, definedBits)
	content = append(content, p.values...)
	header.CompressedPageSize, header.UncompressedPageSize = int32(len(content)), int32(len(content))
	switch {
	case p.dictionary:
		header.Type = meta.DictionaryPage
		header.DictionaryPageHeader.Set(meta.DictionaryPageHeader{NumValues: p.entries})
	case p.v2:
		header.Type = meta.DataPageV2
		header.DataPageHeaderV2.Set(meta.DataPageHeaderV2{
			NumValues: p.entries, Encoding: p.encoding,
			RepetitionLevelsByteLength: repeats, DefinitionLevelsByteLength: defined,
		})
	default:
		header.DataPageHeader.Set(meta.DataPageHeader{
			NumValues: p.entries, Encoding: p.encoding,
			RepetitionLevelEncoding: meta.RLE, DefinitionLevelEncoding: meta.RLE,
		})
	}
	return header, content
}

// readAll returns the record of each row, read for a column of a type.
func readAll(t testing.TB, dir string, content []byte, sqlType string) (records []string, err error) {
	t.Helper()
	path := filepath.Join(dir, "in.parquet")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	defer os.Remove(path) // to write over a file is much slower
	file, err := source.Inspect(path, source.Config{})
	if err != nil {
		return nil, err
	}
	var f File
	if _, err := f.Detect(format.Probe{File: file, Options: new(options.Options)}); err != nil {
		return nil, err
	}
	columns := []batch.Column{{Name: "c", Type: pgtype.ParseType(sqlType)}}
	if err := f.Bind(columns); err != nil {
		return nil, err
	}
	r, err := f.Open(file, format.Rows{First: 1, Columns: columns, Encodes: func(batch.Column) bool { return true }})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	for b := (batch.Batch{Tolerant: true}); ; {
		if err := r.Read(&b); errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return records, err
		}
		for _, row := range b.Rows {
			records = append(records, string(b.Record(row.Start, row.End)))
		}
	}
}
