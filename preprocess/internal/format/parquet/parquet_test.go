package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

type form struct {
	name string
	draft
	sqlType, want string
}

func scalars(leaf meta.SchemaElement, count int32, encoding meta.Encoding, values []byte) draft {
	pages := []draftPage{{entries: count, encoding: encoding, values: values}}
	return draft{schema: []meta.SchemaElement{leaf}, rows: int64(count), pages: pages}
}

func forms() []form {
	integer, text := leafOf(meta.Int32, meta.Required), as(deprecated.UTF8, leafOf(meta.ByteArray, meta.Required))
	half := leafOf(meta.FixedLenByteArray, meta.Required)
	half.TypeLength, half.LogicalType.Value = thrift.New[int32](2), new(meta.Float16Type)
	decimal := as(deprecated.Decimal, leafOf(meta.ByteArray, meta.Required))
	decimal.Precision, decimal.Scale = thrift.New[int32](30), thrift.New[int32](3)
	list := as(deprecated.List, groupOf("l", meta.Optional))
	// [1, 2, 3], NULL, [], [4], with the first row in two pages.
	lists := []draftPage{
		{entries: 2, repeats: []byte{0, 1}, defined: []byte{2, 2}, values: plain(int32(1), int32(2))},
		{entries: 4, repeats: []byte{1, 0, 0, 0}, defined: []byte{2, 0, 1, 2}, values: plain([]int32{3, 4}), v2: true},
	}
	prefixed := must(new(delta.ByteArrayEncoding).EncodeByteArray(nil, []byte("abcabdb"), []uint32{0, 3, 6, 7}))
	return []form{
		{"INT96", scalars(leafOf(meta.Int96, meta.Required), 2, meta.Plain,
			plain(int64(3600e9+1500), int32(2451545), int64(0), int32(1721425))),
			"timestamptz", "2000-01-01 01:00:00.0000015+00|0001-12-31 00:00:00+00 BC"},
		{"milliseconds", scalars(as(deprecated.TimeMillis, integer), 2, meta.Plain, plain(int32(61001), int32(-1))),
			"time", "00:01:01.001|(-1 times 1ms)"},
		{"the least counts", scalars(as(deprecated.TimestampMicros, leafOf(meta.Int64, meta.Required)), 2, meta.Plain,
			plain(int64(-math.MaxInt64), int64(math.MinInt64))),
			"timestamptz", "-infinity|290309-12-21 19:59:05.224192+00 BC"},
		{"FLOAT16", scalars(half, 3, meta.Plain, plain(uint16(0xc100), uint16(1), uint16(0x7c00))),
			"real", "-2.5|5.9604645e-08|Infinity"},
		{"decimals of any length", scalars(decimal, 2, meta.Plain,
			plain(int32(1), []byte{0xfb}, int32(9), []byte{0xff, 0, 0, 0, 0, 0, 0, 0, 0})),
			"numeric", "-0.005|-18446744073709551.616"},
		{"prefixes", scalars(text, 3, meta.DeltaByteArray, prefixed), "text", "abc|abd|b"},
		{"text with no annotation", scalars(leafOf(meta.ByteArray, meta.Required), 1, meta.Plain,
			plain(int32(2), []byte("ab"))), "text", "ab"},
		{"runs of booleans", scalars(leafOf(meta.Boolean, meta.Required), 2, meta.RLE, plain(int32(2), []byte{4, 1})),
			"boolean", "true|true"},
		{"a dictionary, and then none", draft{
			schema: []meta.SchemaElement{leafOf(meta.Int32, meta.Optional)}, rows: 4, pages: []draftPage{
				{entries: 2, dictionary: true, values: plain(int32(7), int32(8))},
				{entries: 3, defined: []byte{1, 0, 1}, encoding: meta.RLEDictionary, values: []byte{1, 3, 0b01}},
				{entries: 1, defined: []byte{1}, values: plain(int32(9)), v2: true},
			},
		}, "bigint", "8||7|9"},
		{"a list of two levels", draft{
			schema: []meta.SchemaElement{list, leafOf(meta.Int32, meta.Repeated)}, rows: 4, pages: lists,
		}, "text", `"[1,2,3]"||[]|[4]`},
		{"an older list of structs", draft{
			schema: []meta.SchemaElement{list, groupOf("array", meta.Repeated), integer}, rows: 4, pages: lists,
		}, "jsonb", `"[{""v"":1},{""v"":2},{""v"":3}]"||[]|"[{""v"":4}]"`},
		{"a standard list", draft{
			schema: []meta.SchemaElement{list, groupOf("list", meta.Repeated), integer}, rows: 4, pages: lists,
		}, "integer[]", `"{""1"",""2"",""3""}"||{}|"{""4""}"`},
	}
}

func TestForms(t *testing.T) {
	for _, f := range forms() {
		records, err := readAll(t, t.TempDir(), f.bytes(), f.sqlType)
		if got := strings.Join(records, "|"); err != nil || got != f.want {
			t.Errorf("%s: got %s and %v, want %s", f.name, got, err, f.want)
		}
	}
}

func TestClaimsAreRefused(t *testing.T) {
	one := scalars(leafOf(meta.Int32, meta.Required), 1, meta.Plain, plain(int32(1)))
	withHeader := func(edit func(*meta.PageHeader)) []byte {
		d := one
		d.edit = edit
		return d.bytes()
	}
	withMetadata := func(finish func(*meta.FileMetaData)) []byte {
		d := one
		d.finish = finish
		return d.bytes()
	}
	deep := one
	deep.schema = append(slices.Repeat([]meta.SchemaElement{groupOf("g", meta.Required)}, maxNesting), one.schema...)
	good := one.bytes()
	// A row group with half of the most column chunks, all empty.
	wide := append(binary.AppendUvarint([]byte{0x19, 0xfc}, maxEntries/2), make([]byte, maxEntries/2+1)...)
	for _, c := range []struct {
		content     []byte
		code, words string
	}{
		{withHeader(func(h *meta.PageHeader) { h.UncompressedPageSize = maxPage + 1 }),
			"54000", "size of a Parquet page"},
		{withHeader(func(h *meta.PageHeader) { h.DataPageHeader.V.NumValues = 1 << 30 }), "54000", "number of values"},
		{withHeader(func(h *meta.PageHeader) { h.CompressedPageSize = 1 << 20 }), "22P04", "outside the file"},
		{withHeader(func(h *meta.PageHeader) { h.CRC = 1 }), "22P04", "checksum"},
		{withHeader(func(h *meta.PageHeader) { h.DataPageHeader.V.Encoding = 99 }), "0A000", "encoding"},
		{withMetadata(func(m *meta.FileMetaData) { m.NumRows = 2 }), "22P04", "claims 2 rows"},
		{withMetadata(func(m *meta.FileMetaData) { m.NumRows, m.RowGroups[0].NumRows = 2, 2 }),
			"22P04", "has 1 values"},
		{withMetadata(func(m *meta.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.Codec = meta.LZO }),
			"0A000", "LZO"},
		{deep.bytes(), "54000", "64 levels"},
		{withFooter([]byte(magic), bytes.Repeat([]byte{0x1c}, 1000)), "54000", "nested too deeply"},
		{withFooter([]byte(magic), slices.Concat([]byte{0x49, 0x3c}, wide, wide, wide, []byte{0})),
			"54000", "times row groups"},
		{append(bytes.Clone(good[:len(good)-tailSize]), "\xff\xff\xff\x7f"+magic...), "22P04", "footer claims"},
		{append(bytes.Clone(good[:len(good)-len(magic)]), encryptedMagic...), "0A000", "encrypted"},
	} {
		_, err := readAll(t, t.TempDir(), c.content, "integer")
		if err == nil || fault.From(err).Code != c.code || !strings.Contains(err.Error(), c.words) {
			t.Errorf("got %v, want %s with %q", err, c.code, c.words)
		}
	}
}

func TestDecodedPagesAreBounded(t *testing.T) {
	defer func(was int64) { maxHeld = was }(maxHeld)
	maxHeld = 1 << 20
	for rows, isRefused := range map[int32]bool{1 << 10: false, 1 << 19: true} {
		nulls := scalars(leafOf(meta.Int32, meta.Optional), rows, meta.Plain, nil)
		nulls.pages[0].defined = make([]byte, rows)
		_, err := readAll(t, t.TempDir(), nulls.bytes(), "integer")
		if (err != nil) != isRefused || isRefused && fault.From(err).Code != fault.LimitExceeded {
			t.Errorf("%d rows: %v", rows, err)
		}
	}
}

// A changed value cannot be told from a true one without a checksum. But no change may panic, or lose a row.
func TestDamageIsAnErrorOrKeepsTheRows(t *testing.T) {
	dir := t.TempDir()
	for _, f := range forms() {
		content := f.bytes()
		for at := range content {
			if _, err := readAll(t, dir, content[:at], f.sqlType); err == nil {
				t.Errorf("%s: %d of %d bytes were enough", f.name, at, len(content))
			}
			changed := bytes.Clone(content)
			changed[at] ^= 1<<(at%8) | 0x80>>(at%3)
			records, err := readAll(t, dir, changed, f.sqlType)
			if _, isFault := errors.AsType[*fault.Error](err); !isFault && int64(len(records)) != f.rows {
				t.Errorf("%s: a change of byte %d gives %d rows and %v", f.name, at, len(records), err)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, form := range forms() {
		f.Add(form.bytes(), form.sqlType)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte, sqlType string) {
		_, err := readAll(t, dir, content, sqlType)
		if _, isFault := errors.AsType[*fault.Error](err); err != nil && !isFault {
			t.Fatal(err)
		}
	})
}
