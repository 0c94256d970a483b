package sidecar

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/pgchute/pgchute/preprocess"
)

// readRequest takes a step's JSON from the argument, in hex, or else from the folder.
func readRequest(dir folder, argument string, request any) error {
	if argument == "" {
		return dir.load("request", request)
	}
	text, err := hex.DecodeString(argument)
	if err != nil {
		return err
	}
	err = json.Unmarshal(text, request)
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return &preprocess.Error{Code: "22023", Message: fmt.Sprintf("%s cannot hold a JSON %s", e.Field, e.Value)}
	}
	return err
}

// reading says which files to read, and how.
type reading struct {
	Source  string          `json:"source"`
	Options json.RawMessage `json:"options"`
}

// parse checks r, and returns its options parsed and as they were given.
func (r reading) parse() (options preprocess.Options, given map[string]any, err error) {
	if json.Unmarshal(r.Options, (*exactObject)(&given)) != nil {
		return options, nil, &preprocess.Error{
			Code:    "22023",
			Message: "options must be a JSON object",
			Hint:    `Write them like '{"delimiter": ";"}'.`,
		}
	}
	options, err = preprocess.ParseOptions(given)
	if err == nil && !filepath.IsAbs(r.Source) {
		message := fmt.Sprintf("source must be an absolute path on the server, not %q", r.Source)
		err = &preprocess.Error{Code: "42602", Message: message}
	}
	return options, given, err
}

// describe needs no clean-up step, as it removes the folder before it starts to read.
func describe(dir folder, argument string) (*preprocess.Description, error) {
	var r reading
	err := readRequest(dir, argument, &r)
	if err := errors.Join(err, dir.remove()); err != nil {
		return nil, err
	}
	options, _, err := r.parse()
	if err != nil {
		return nil, err
	}
	description, err := preprocess.Describe([]string{r.Source}, options)
	return description, OnServer(err)
}
