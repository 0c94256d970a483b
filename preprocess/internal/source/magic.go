package source

import (
	"bytes"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// compressionOf names the compression that head, the start of some content, announces.
func compressionOf(head []byte) string {
	switch {
	case announces(head, "\x1f\x8b"):
		return "gzip"
	case announces(head, "\x28\xb5\x2f\xfd"),
		len(head) >= 4 && head[0]&0xF0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18": // a skippable frame
		return "zstd"
	case announces(head, "\xfd7zXZ\x00"):
		return "xz"
	case announces(head, "PK\x03\x04"), announces(head, "PK\x05\x06"), announces(head, "PK\x07\x08"):
		return "zip"
	case len(head) >= 4 && string(head[:3]) == "BZh" && '1' <= head[3] && head[3] <= '9':
		// So far it could be text. A block or the end marker must follow.
		rest := string(head[4:min(len(head), 10)])
		if strings.HasPrefix("1AY&SY", rest) || strings.HasPrefix("\x17rE8P\x90", rest) {
			return "bzip2"
		}
	}
	return ""
}

// announces reports whether head starts with magic, or is a stump of it that cannot be ASCII text.
func announces(head []byte, magic string) bool {
	if len(head) >= len(magic) {
		return string(head[:len(magic)]) == magic
	}
	return strings.HasPrefix(magic, string(head)) &&
		bytes.ContainsFunc(head, func(r rune) bool { return r < ' ' || r > '~' })
}

const (
	hintUnpack  = "Unpack it and load the files that it holds."
	hintMembers = "Name its members after a slash, as in feed.zip/stops.txt or all.tar.gz/**/*.csv."
	hintExport  = "Export the data as CSV or JSON and load that."
	hintSheet   = "Save the sheet as CSV and load that."
)

// binaryFormats are mistaken for loadable files often enough to be named.
// Each magic holds a byte that text does not.
var binaryFormats = []struct{ magic, name, hint string }{
	{"7z\xbc\xaf\x27\x1c", "a 7z archive", hintUnpack},
	{"Rar!\x1a\x07", "a RAR archive", hintUnpack},
	{"\x04\x22\x4d\x18", "lz4 data", "Decompress it with lz4 -d first."},
	{"Obj\x01", "an Avro file", hintExport},
	{"SQLite format 3\x00", "an SQLite database", hintExport},
	{"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an Excel .xls workbook or other Office document", hintSheet},
	{"PGDMP\x01", "a pg_dump custom archive", "Restore it with pg_restore."},
	{"PGCOPY\n\xff\r\n\x00", "binary COPY data", "Load it with COPY ... (FORMAT binary)."},
}

// refuseBinary fails if head, which came out of the given compression, is known not to be text.
func refuseBinary(head []byte, compression string) error {
	inside := ""
	if compression != "" {
		inside = " inside " + compression
		if inner := compressionOf(head); inner != "" {
			return fault.New(fault.NotSupported, "input is compressed twice: %s%s", inner, inside).
				WithHint("Undo the outer %s compression first.", compression)
		}
	}
	if isTar(head) {
		return fault.New(fault.NotSupported, "input is a tar archive%s, not one of its members", inside).
			WithHint(hintMembers)
	}
	for _, b := range binaryFormats {
		if bytes.HasPrefix(head, []byte(b.magic)) {
			return unreadableFormat(b.name+inside, b.hint)
		}
	}
	return nil
}

func unreadableFormat(name, hint string) *fault.Error {
	return fault.New(fault.NotSupported, "input is %s, which pgchute does not read", name).WithHint("%s", hint)
}

// isParquet reports whether head starts a Parquet file, whose bytes would mislead the detection of an encoding.
func isParquet(head []byte) bool { return bytes.HasPrefix(head, []byte("PAR1\x15")) }
