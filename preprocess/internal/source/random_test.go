package source

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
)

func TestRandomReadsEveryKindOfContent(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	must(io.WriteString(w, sample))
	check(w.Close())
	for name, c := range map[string]struct {
		file     *File
		seekable bool
	}{
		"plain":       {must(Inspect(writeFile(t, "a.csv", sample), Config{})), true},
		"gzip":        {must(Inspect(writeFile(t, "a.gz", zipped.String()), Config{})), false},
		"stream":      {must(inspectStream(strings.NewReader(sample), Config{})), false},
		"gzip stream": {must(inspectStream(&zipped, Config{})), false},
	} {
		r := must(c.file.OpenRandom())
		if err := iotest.TestReader(io.NewSectionReader(r, 0, r.Size()), []byte(sample)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if c.file.Seekable() != c.seekable {
			t.Errorf("%s: Seekable is %t", name, !c.seekable)
		}
		check(r.Verify())
		check(r.Close())
	}
}
