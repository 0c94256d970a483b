package source

import (
	"encoding/binary"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

func zeros(n int) string { return strings.Repeat("\x00", n) }

func TestPaddingWithZeros(t *testing.T) {
	plain := zippedRaw(0, 0, sample)
	zerosInComment := plain[:len(plain)-2] + "\x40\x00" + zeros(0x40)
	for _, data := range []string{gzipped(sample), zipped(sample, "a.csv"), plain, zerosInComment} {
		format := compressionOf([]byte(data))
		for _, n := range []int{0, 1, 9, 512, 3*bufferSize + 1} {
			wantText(t, must(load(data+zeros(n), Config{})), sample)
			for _, more := range []string{"x", "x" + zeros(n), zeros(1) + data} {
				_, err := load(data+zeros(n)+more, Config{})
				wantFault(t, err, fault.BadFormat, format)
			}
		}
		file := must(Inspect(writeFile(t, "a", data+zeros(100)), Config{}))
		wantText(t, must(readAll(file.Open())), sample)
	}
	wantText(t, must(load(gzipped(sample)+gzipped(sample)+zeros(7), Config{})), sample+sample)
}

func TestZerosDoNotHideATruncation(t *testing.T) {
	for _, data := range []string{gzipped(sample), zippedRaw(0, 0, sample)} {
		for n := 4; n < len(strings.TrimRight(data, "\x00")); n++ {
			_, err := load(data[:n]+zeros(512), Config{})
			wantFault(t, err, fault.BadFormat, compressionOf([]byte(data)))
		}
	}
}

func TestLongGzipHeader(t *testing.T) {
	_, compressed, _ := strings.Cut(gzipped(sample), "a.csv\x00")
	for _, length := range []int{0, 600, 2*bufferSize + 1} {
		text := strings.Repeat("é", length) + "\x00"
		header := []byte("\x1f\x8b\x08\x1e" + zeros(6) + "\x03\x00abc" + text + text)
		header = binary.LittleEndian.AppendUint16(header, uint16(crc32.ChecksumIEEE(header)))
		member := string(header) + compressed
		wantText(t, must(load(member+member, Config{})), sample+sample)

		_, err := load(member+member[:len(header)-3], Config{})
		wantFault(t, err, fault.BadFormat, "truncated")
		_, err = load(strings.Replace(member, "abc", "abd", 1), Config{})
		wantFault(t, err, fault.BadFormat, "corrupt")
	}
}
