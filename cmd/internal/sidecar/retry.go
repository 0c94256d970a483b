package sidecar

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
)

// The steps in this file serve pgchute.retry.

// keptFile has the rejects to retry, file after file. Each is a line with its line number, a tab,
// and its bytes in hex.
const keptFile = "kept"

// retryAnswer has the arguments and the read options of a retry.
type retryAnswer struct {
	Arguments policy.Arguments `json:"arguments"`
	Options   map[string]any   `json:"options"`
}

func decideRetry(dir folder, argument string) (*retryAnswer, error) {
	var r struct {
		policy.Retry
		Options exactObject `json:"options"`
		Changes exactObject `json:"changes"`
	}
	if err := readRequest(dir, argument, &r); err != nil {
		return nil, err
	}
	arguments, err := r.Decide()
	return &retryAnswer{Arguments: arguments, Options: preprocess.OverrideOptions(r.Options, r.Changes)}, err
}

// exactObject is a JSON object whose numbers keep all their digits.
type exactObject map[string]any

func (o *exactObject) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode((*map[string]any)(o))
}

// keep stores the rejects for the step plan.
func keep(dir folder, stdin io.Reader) error {
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return unwritable(err)
	}
	file := &growingFile{path: dir.path(keptFile)}
	_, err := io.Copy(file, stdin)
	_, _ = io.Copy(io.Discard, stdin) // or the server would report a broken pipe, and not this error
	return errors.Join(err, file.close())
}

// keptRejects says whose rejects keptFile has.
type keptRejects struct {
	Files []rejectedFile `json:"files"`
	// Options are those by which the files were first read.
	Options json.RawMessage `json:"options"`
}

type rejectedFile struct {
	preprocess.Content
	Path     string `json:"path"`
	Template []byte `json:"template"`
	Rejects  int    `json:"rejects"`
}

func (k *keptRejects) plan(
	dir folder, options preprocess.Options, target *preprocess.Target,
) (*preprocess.Plan, error) {
	stored, err := os.OpenFile(dir.path(keptFile), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer stored.Close()
	in := keptReader{lines: bufio.NewReader(stored)}
	var files []preprocess.KeptRecords
	for _, f := range k.Files {
		if f.Template == nil {
			if f.Template, err = k.templateFromFile(f, target); err != nil {
				return nil, err
			}
		}
		files = append(files, preprocess.KeptRecords{Path: f.Path, Template: f.Template, Records: in.next(f.Rejects)})
	}
	p, err := preprocess.NewPlanOfKept(files, options, target, string(dir))
	if in.err != nil {
		return nil, in.err
	}
	return p, err
}

// templateFromFile serves the rejects of release 0.1.0, which kept no template.
func (k *keptRejects) templateFromFile(f rejectedFile, target *preprocess.Target) ([]byte, error) {
	gone := &preprocess.Error{
		Code:    "55000",
		File:    f.Path,
		Message: "the history does not say how the file was written, and it is gone or has changed",
		Hint:    "Put the file back, or take its records from pgchute.rejects and load them as a file.",
	}
	if info, err := os.Stat(f.Path); err != nil || !info.Mode().IsRegular() {
		return nil, gone
	}
	options, _, err := reading{Source: f.Path, Options: k.Options}.parse()
	if err != nil {
		return nil, err
	}
	sources := []string{f.Path}
	p, err := preprocess.NewPlan(sources, options, target, preprocess.Selection{Loaded: []preprocess.Content{f.Content}})
	if err != nil || p.LeftOut() != 1 {
		return nil, gone
	}
	if p, err = preprocess.NewPlan(sources, options.Tolerant(), target, preprocess.Selection{}); err != nil {
		return nil, err
	}
	templates, _ := p.Templates()
	return templates[0], nil
}

// keptReader reads keptFile. After an error it gives no more records.
type keptReader struct {
	lines *bufio.Reader
	err   error
}

// next returns the records that follow those already read, up to a number.
func (r *keptReader) next(count int) func(func(preprocess.KeptRecord) bool) {
	return func(yield func(preprocess.KeptRecord) bool) {
		for range count {
			record, err := r.read()
			if err != nil {
				r.err = fmt.Errorf("could not read the rejects to retry: %w", err)
			}
			if r.err != nil || !yield(record) {
				return
			}
		}
	}
}

func (r *keptReader) read() (record preprocess.KeptRecord, err error) {
	text, err := r.lines.ReadBytes('\n')
	if err != nil {
		return record, err
	}
	line, raw, _ := bytes.Cut(bytes.TrimSuffix(text, []byte("\n")), []byte("\t"))
	if record.Line, err = strconv.ParseInt(string(line), 10, 64); err != nil {
		return record, err
	}
	record.Raw, err = hex.AppendDecode(nil, raw)
	return record, err
}
