package attach

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/pgchute/pgchute/preprocess"
)

// spec is the argument of a command of version v1. Dumps hold it, so every
// later release must read it, and no key may change its meaning. A new key must be optional.
type spec struct {
	Source  string         `json:"source"`
	Options map[string]any `json:"options,omitempty"`
	// Columns each have a name, a type's name and its category. An array adds those of its element.
	Columns [][]string `json:"columns"`
	// Encoding is the database's, and Server its server_version_num.
	Encoding string `json:"encoding"`
	Server   int    `json:"server"`
	// Money is 1.5 as the session that attached the table wrote money, if a column has that type.
	Money string `json:"money,omitempty"`
	// Heading asks for a first line with the columns' names, which the server checks against the table.
	Heading     bool   `json:"heading,omitempty"`
	MatchHeader bool   `json:"match_header,omitempty"`
	Spread      uint32 `json:"spread,omitempty"`
}

// decode refuses an unknown key, since passing over one of a later release could change the rows.
func decode(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return unreadable(err.Error())
	}
	return nil
}

func unreadable(why string) error {
	return &preprocess.Error{
		Code:    "55000",
		Message: "this release cannot read the table's command: " + why,
		Hint:    "Upgrade pgchute, or attach the file again.",
	}
}

// ascii returns s as JSON that is the same in every encoding.
func (s spec) ascii() (string, error) {
	text, err := json.Marshal(s)
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(string(text))) {
		if unit < 0x80 {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String(), err
}

// apply sets up scan, and lists its files.
func (s spec) apply(scan *preprocess.Scan) (err error) {
	scan.Source, scan.MatchHeader, scan.Spread = s.Source, s.MatchHeader, s.Spread
	if scan.Target, err = s.target(); err != nil {
		return err
	}
	if scan.Options, err = preprocess.ParseOptions(s.Options); err != nil {
		return err
	}
	return scan.List()
}

func (s spec) target() (*preprocess.Target, error) {
	type object = map[string]any
	var columns []object
	for _, c := range s.Columns {
		if len(c) != 3 && len(c) != 5 {
			return nil, unreadable(fmt.Sprintf("column %q", c))
		}
		t := object{"name": c[1], "category": c[2], "enum": c[2] == "E", "typmod": -1}
		if len(c) == 5 {
			t["elem"] = object{"name": c[3], "category": c[4], "enum": c[4] == "E", "typmod": -1}
		}
		columns = append(columns, object{"name": c[0], "type": t})
	}
	facts, err := json.Marshal(object{
		"columns": columns, "encoding": s.Encoding, "server_version": s.Server, "money": s.Money,
	})
	if err != nil {
		return nil, err
	}
	return preprocess.ParseTarget(facts)
}
