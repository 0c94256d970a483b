package source

import (
	"encoding/json"
	"unicode/utf8"
)

// fileJSON is a File as a plan carries it.
type fileJSON struct {
	Path        exactName `json:"path"`
	Size        int64     `json:"size"`
	ModTime     int64     `json:"mtime"`
	Inode       uint64    `json:"inode"`
	Device      uint64    `json:"device"`
	Compression string    `json:"compression,omitempty"`
	Encoding    string    `json:"encoding"`
	BOM         int       `json:"bom,omitempty"`
	Stream      bool      `json:"stream,omitempty"`
	Growing     bool      `json:"growing,omitempty"`
	HeadSum     uint32    `json:"head_sum,omitempty"`
	Member      exactName `json:"member,omitempty"`
	Spool       exactName `json:"spool,omitempty"`
	Entry       *entry    `json:"entry,omitempty"`
	Object      *object   `json:"object,omitempty"`

	ChecksumMask uint64 `json:"checksum_mask,omitempty,string"`
}

// MarshalJSON writes all that another process needs to read the file, except the secret parts of a URL.
func (f File) MarshalJSON() ([]byte, error) {
	return json.Marshal(fileJSON{
		Path: exactName(f.Path), Size: f.Size, ModTime: f.ModTime, Inode: f.Inode, Device: f.Device,
		Compression: f.Compression, Encoding: f.Encoding, BOM: f.BOM, Stream: f.Stream,
		Growing: f.growing, HeadSum: f.headSum, Member: exactName(f.member), Spool: exactName(f.spool),
		Entry: f.entry, Object: f.object,
		ChecksumMask: f.ChecksumMask,
	})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (f *File) UnmarshalJSON(data []byte) error {
	var j fileJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	*f = File{
		Path: string(j.Path), Size: j.Size, ModTime: j.ModTime, Inode: j.Inode, Device: j.Device,
		Compression: j.Compression, Encoding: j.Encoding, BOM: j.BOM, Stream: j.Stream,
		growing: j.Growing, headSum: j.HeadSum, member: string(j.Member), spool: string(j.Spool),
		entry: j.Entry, object: j.Object,
		ChecksumMask: j.ChecksumMask,
	}
	return nil
}

// exactName is a JSON string if it is UTF-8, and otherwise {"base64": ...},
// since encoding/json would replace the invalid bytes.
type exactName string

type nameBytes struct {
	Bytes []byte `json:"base64"`
}

func (n exactName) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(n)) {
		return json.Marshal(string(n))
	}
	return json.Marshal(nameBytes{[]byte(n)})
}

func (n *exactName) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(n))
	}
	var b nameBytes
	err := json.Unmarshal(data, &b)
	*n = exactName(b.Bytes)
	return err
}
