package detect

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
)

// format returns "" for delimited text whose name does not tell which kind it is.
func (d *detector) format() string {
	o := d.options
	if o.Format != "" {
		return o.Format
	}
	if o.Root != "" || o.JSONColumn != "" {
		return JSON
	}
	switch strings.ToLower(filepath.Ext(d.file.Name())) {
	case ".csv":
		return delimited.CSV
	case ".tsv", ".tab":
		return delimited.TSV
	case ".copy":
		return delimited.Text
	case ".json", ".jsonl", ".ndjson", ".ldjson", ".geojson":
		return JSON
	}
	if o.Delimiter == "" && (looksLikeJSON(d.sample) || d.jsonBelowBadLine()) {
		return JSON
	}
	return ""
}

// looksLikeJSON reports whether sample starts with an object, or an array of
// them, that is not just the first field of a delimited record.
func looksLikeJSON(sample []byte) bool {
	const blanks = " \t\r\n"
	sample = bytes.TrimLeft(sample, blanks+"\x1e")
	inner := bytes.TrimLeft(bytes.TrimPrefix(sample, []byte("[")), blanks)
	if !bytes.HasPrefix(inner, []byte("{")) {
		return string(bytes.TrimRight(sample, blanks)) == "[]"
	}
	decoder := json.NewDecoder(bytes.NewReader(sample))
	if err := decoder.Decode(new(json.RawMessage)); err != nil {
		// A broken first record still deserves the JSON reader's error.
		return errors.Is(err, io.ErrUnexpectedEOF) || bytes.Contains(inner[:min(len(inner), 200)], []byte(`":`)) && !bytes.Contains(inner, []byte("\t"))
	}
	rest := bytes.TrimLeft(sample[decoder.InputOffset():], " ")
	return len(rest) == 0 || bytes.IndexByte([]byte("\r\n{["), rest[0]) >= 0
}
