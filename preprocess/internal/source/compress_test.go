package source

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

const skippableFrame = "\x5e\x2a\x4d\x18\x03\x00\x00\x00abc"

var (
	xzSample    = string(must(base64.StdEncoding.DecodeString("/Td6WFoAAATm1rRGAgAhARYAAAB0L+WjAQAUaWQsbmFtZQoxLFpvw6sKMixBbm4KAAAAAEQhUXOenfs3AAEtFS8LcW0ftvN9AQAAAAAEWVo=")))
	bzip2Sample = string(must(base64.StdEncoding.DecodeString("QlpoOTFBWSZTWRmPzSAAAAbfFAAQAAQwACAAABAmI4AICAAgACITTNQeU0KYAA35AdDaaipU0Vd/F3JFOFCQGY/NIA==")))
)

func gzipped(content string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	w.Name = "a.csv"
	must(io.WriteString(w, content))
	check(w.Close())
	return b.String()
}

// zipped gives the same content to each name that is not a directory.
func zipped(content string, names ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, name := range names {
		if member := must(w.Create(name)); !strings.HasSuffix(name, "/") {
			must(io.WriteString(member, content))
		}
	}
	check(w.SetComment("a comment"))
	check(w.Close())
	return b.String()
}

// zippedRaw wraps sample, already compressed by the given method.
func zippedRaw(method, flags uint16, data string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	must(io.WriteString(must(w.CreateRaw(&zip.FileHeader{
		Name: "a.csv", Method: method, Flags: flags, CRC32: crc32.ChecksumIEEE([]byte(sample)),
		CompressedSize64: uint64(len(data)), UncompressedSize64: uint64(len(sample)),
	})), data))
	check(w.Close())
	return b.String()
}

func tarred(format tar.Format) string {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	check(w.WriteHeader(&tar.Header{Name: "a.csv", Format: format}))
	check(w.Close())
	return b.String()
}

func compressedSamples() map[string]string {
	return map[string]string{
		"gzip":  gzipped(sample),
		"zstd":  string(must(zstd.NewWriter(nil)).EncodeAll([]byte(sample), nil)),
		"bzip2": bzip2Sample,
		"xz":    xzSample,
		"zip":   zipped(sample, "a.csv"),
	}
}

func TestCompressionIsKnownByContent(t *testing.T) {
	for format, data := range compressedSamples() {
		file := carried(must(Inspect(writeFile(t, "a.txt", data), Config{})))
		stream := must(inspectStream(iotest.OneByteReader(strings.NewReader(data)), Config{Raw: true}))
		for _, f := range []*File{file, stream} {
			if f.Compression != format || f.Splittable() {
				t.Errorf("%s: got %+v", format, f)
			}
			wantText(t, must(readAll(f.Open())), sample)
			wantText(t, must(readAll(f.OpenLast())), sample)
		}
	}
}

func TestTextThatResemblesMagic(t *testing.T) {
	for _, text := range []string{"", "(", "B", "BZh", "BZh9,x\n", "BZh91AY,x\n", "PK", "PK,name\n", "PAR1,PAR2\n",
		"PGDMP\n", "PGCOPY\n1\n", "7z\n", strings.Repeat("m", 257) + "ustard\n"} {
		wantText(t, must(load(text, Config{})), text)
	}
}

func TestConcatenatedMembers(t *testing.T) {
	samples := compressedSamples()
	for format, data := range samples {
		if got, err := load(data+data, Config{}); format == "zip" {
			wantFault(t, err, fault.BadFormat, "zip")
		} else {
			wantText(t, got, sample+sample)
			check(err)
		}
	}
	wantText(t, must(load(skippableFrame+samples["zstd"]+skippableFrame, Config{})), sample)
	wantText(t, must(load(xzSample+"\x00\x00\x00\x00"+xzSample, Config{})), sample+sample)
	wantText(t, must(load(gzipped("")+gzipped(sample)+gzipped(""), Config{})), sample)
}

func TestTruncationAtEveryByte(t *testing.T) {
	for format, data := range compressedSamples() {
		for n := 1; n < len(data); n++ {
			if stump := data[:n]; !strings.Contains("( BZh PK", stump) { // those are text
				_, err := load(stump, Config{})
				wantFault(t, err, fault.BadFormat, format)
			}
			_, err := load(data+data[:n], Config{})
			wantFault(t, err, fault.BadFormat, format)
		}
	}
	for n := 1; n < len(skippableFrame); n++ {
		_, err := load(compressedSamples()["zstd"]+skippableFrame[:n], Config{})
		wantFault(t, err, fault.BadFormat, "zstd")
	}
}

func TestTrailingGarbage(t *testing.T) {
	for format, data := range compressedSamples() {
		for _, garbage := range []string{"\n", "\x00x", "x\x00", "junk", strings.Repeat("junk", 100)} {
			_, err := load(data+garbage, Config{})
			wantFault(t, err, fault.BadFormat, format)
		}
	}
}

func TestFlippedBitNeverChangesContent(t *testing.T) {
	for format, data := range compressedSamples() {
		for bit := range 8 * len(data) {
			damaged := []byte(data)
			damaged[bit/8] ^= 1 << (bit % 8)
			// The sixth byte of zstd asks for a window, which is slow to allocate.
			if compressionOf(damaged) != format || format == "zstd" && bit/8 == 5 {
				continue
			}
			if got, err := load(string(damaged), Config{}); err == nil {
				wantText(t, got, sample)
			} else {
				wantFault(t, err, fault.From(err).Code, format)
			}
		}
	}
}

func TestWindowLimit(t *testing.T) {
	zstdAsking := func(log byte) string { // one raw block of "x"
		return "\x28\xb5\x2f\xfd\x00" + string([]byte{(log - 10) << 3}) + "\x09\x00\x00x"
	}
	xzAsking := func(log byte) string {
		data := []byte(xzSample)
		header := data[12 : 12+4*data[12]]
		header[bytes.Index(header, []byte{0x21, 1})+2] = 2 * (log - 12)
		binary.LittleEndian.PutUint32(data[12+len(header):], crc32.ChecksumIEEE(header))
		return string(data)
	}
	wantText(t, must(load(zstdAsking(27), Config{})), "x")
	wantText(t, must(load(xzAsking(26), Config{})), sample)
	for _, data := range []string{zstdAsking(30), xzAsking(30)} {
		_, err := load(data, Config{})
		wantFault(t, err, fault.LimitExceeded, "512 MiB")
	}
}

func TestZipMember(t *testing.T) {
	data := zipped(sample, "out/", "out/.DS_Store", "out/a.tsv", "__MACOSX/out/a.tsv")
	f := carried(must(Inspect(writeFile(t, "b.zip", data), Config{})))
	wantText(t, f.Name(), "a.tsv")
	wantText(t, must(readAll(f.Open())), sample)
	for method, format := range zipMethods {
		wantText(t, must(load(zippedRaw(method, 0, compressedSamples()[format]), Config{})), sample)
		_, err := load(zippedRaw(method, 0, ""), Config{})
		wantFault(t, err, fault.BadFormat, "zip")
	}
	_, err := load(zipped(""), Config{})
	wantFault(t, err, fault.BadFormat, "no file")
}

func TestRefusals(t *testing.T) {
	for mention, data := range map[string]string{
		"2 files":                 zipped(sample, "a.csv", "b.csv"),
		"xlsx":                    zipped("", "[Content_Types].xml", "_rels/.rels", "xl/workbook.xml"),
		"ods":                     zipped("", "mimetype", "styles.xml", "content.xml"),
		"encrypted":               zippedRaw(zip.Store, 1, sample),
		"method 9":                zippedRaw(9, 0, sample),
		"tar archive,":            tarred(tar.FormatGNU),
		"tar archive inside gzip": gzipped(tarred(tar.FormatUSTAR)),
		"xz inside gzip":          gzipped(xzSample),
		"gzip inside zip":         zipped(gzipped(sample), "a.csv.gz"),
		"Avro":                    "Obj\x01\x04",
		"7z":                      "7z\xbc\xaf\x27\x1c\x00",
		"lz4":                     "\x04\x22\x4d\x18\x64",
		".xls":                    "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00",
		"pg_restore":              "PGDMP\x01\x0e",
		"binary COPY":             "PGCOPY\n\xff\r\n\x00\x00",
	} {
		_, err := load(data, Config{})
		wantFault(t, err, fault.NotSupported, mention)
	}
}
