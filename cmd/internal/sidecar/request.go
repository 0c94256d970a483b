package sidecar

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/pgchute/pgchute/preprocess"
)

type request struct {
	Source  string          `json:"source"`
	Options json.RawMessage `json:"options"`
	Target  json.RawMessage `json:"target"`
	// Workers is 0 if the caller left it open.
	Workers         int `json:"workers"`
	FreeConnections int `json:"free_connections"`
	// Stepwise asks for a worker even where one session would do, so that chunks can commit.
	Stepwise   bool                 `json:"stepwise"`
	Tolerant   bool                 `json:"tolerant"`
	Keyed      bool                 `json:"keyed"`
	AllowEmpty bool                 `json:"allow_empty"`
	Loaded     []preprocess.Content `json:"loaded"`
	// Label is handed back to whoever asks for progress.
	Label json.RawMessage `json:"label"`

	// Stored, if set, is the plan of an earlier call, of which the chunks in Ledger are in the table.
	Stored []byte  `json:"stored"`
	Ledger []entry `json:"ledger"`

	given   map[string]any
	options preprocess.Options
}

// entry is a row of the ledger. The table keeps these, so later releases must read them.
type entry struct {
	Number int              `json:"number"`
	Chunk  preprocess.Chunk `json:"chunk"`
	Sums   []preprocess.Sum `json:"sums"`
	Rows   int64            `json:"rows"`
}

// readRequest takes the request from the argument, in hex, or else from the folder.
func readRequest(dir folder, argument string) (r request, err error) {
	text, err := hex.DecodeString(argument)
	if argument == "" {
		err = dir.load("request", &r)
	} else if err == nil {
		err = json.Unmarshal(text, &r)
	}
	if err != nil {
		return r, err
	}
	decoder := json.NewDecoder(bytes.NewReader(r.Options))
	decoder.UseNumber()
	if decoder.Decode(&r.given) != nil {
		return r, &preprocess.Error{Code: "22023", Message: "options must be a JSON object", Hint: `Write them like '{"delimiter": ";"}'.`}
	}
	if r.options, err = preprocess.ParseOptions(r.given); err != nil {
		return r, err
	}
	if r.Tolerant {
		r.options = r.options.Tolerant()
	}
	if !filepath.IsAbs(r.Source) {
		return r, &preprocess.Error{Code: "42602", Message: fmt.Sprintf("source must be an absolute path on the server, not %q", r.Source)}
	}
	return r, nil
}

// onServer makes clear whose files were looked for.
func onServer(err error) error {
	var e *preprocess.Error
	if errors.As(err, &e) && (e.Code == "58P01" || e.Code == "42501") {
		e.Message += "; it is the database server that looked"
		e.Hint = `The path must be on the server's machine, and readable by its OS user. For a file on the client, use "pgchute load".`
	}
	return err
}

// describe needs no clean-up step, as it removes the folder before it starts to read.
func describe(dir folder, argument string) (*preprocess.Description, error) {
	r, err := readRequest(dir, argument)
	if err := errors.Join(err, dir.remove()); err != nil {
		return nil, err
	}
	description, err := preprocess.Describe([]string{r.Source}, r.options)
	return description, onServer(err)
}
