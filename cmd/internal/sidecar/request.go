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

// secretFile holds a source that is a URL with a password or a query. Requests, which are on the command line,
// have only what may be shown of it.
const secretFile = "source"

func (f folder) secretSource() (source string, err error) {
	err = f.load(secretFile, &source)
	return source, err
}

// sources returns the source as the caller gave it.
func (r reading) sources(dir folder) ([]string, error) {
	if !preprocess.IsURL(r.Source) || !dir.has(secretFile) {
		return []string{r.Source}, nil
	}
	source, err := dir.secretSource()
	return []string{source}, err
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
	if err == nil && !filepath.IsAbs(r.Source) && !preprocess.IsURL(r.Source) {
		message := fmt.Sprintf("source must be an absolute path on the server, or a URL, not %q", r.Source)
		err = &preprocess.Error{Code: "42602", Message: message}
	}
	return options, given, err
}

// describe needs no clean-up step, as it removes the folder before it starts to read.
func describe(dir folder, argument string) (*preprocess.Description, error) {
	var r reading
	err := readRequest(dir, argument, &r)
	sources, secretErr := r.sources(dir)
	if err := errors.Join(err, secretErr, dir.remove()); err != nil {
		return nil, err
	}
	options, _, err := r.parse()
	if err != nil {
		return nil, err
	}
	description, err := preprocess.Describe(sources, options)
	return description, OnServer(err)
}
