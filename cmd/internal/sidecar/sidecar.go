// Package sidecar is the binary's end of the conversation with the SQL helpers.
//
//	[put] -> plan -> (split, emit)... -> finish or explain
//
// Each step is a process of its own, and they share only a folder. Answers are
// one line of JSON in COPY text. None of this is a promise: the helpers and the
// binary must have the same version.
package sidecar

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

// report is an error as the SQL helpers raise it.
type report struct {
	Code       string `json:"code"`
	Message    string `json:"message"`
	Detail     string `json:"detail,omitempty"`
	Hint       string `json:"hint,omitempty"`
	Column     string `json:"column,omitempty"`
	Constraint string `json:"constraint,omitempty"`
}

func newReport(err error) *report {
	e := preprocess.AsError(err)
	return &report{Code: e.Code, Message: strings.ToValidUTF8(e.Error(), "?"), Detail: e.Detail, Hint: e.Hint, Column: e.Column}
}

// Run carries out one step. args are the helpers' version, the database's encoding, a folder, a verb and its argument.
func Run(args []string, stdin io.Reader, stdout io.Writer) error {
	if len(args) != 5 {
		return errors.New("this command is for the SQL helpers only")
	}
	version, encoding, verb, argument := args[0], args[1], args[3], args[4]
	dir, err := openFolder(args[2])
	if err != nil {
		return err
	}
	var answer any
	switch {
	case verb == "put":
		return dir.put(argument, stdin)
	case version != sql.Version:
		err = versionMismatch(version)
	case verb == "emit":
		return emit(dir, argument, encoding, stdout)
	default:
		answer, err = ask(dir, verb, argument)
	}
	if err != nil {
		answer = map[string]*report{"refusal": newReport(err)}
	}
	line, err := AnswerLine(answer, encoding)
	if err == nil {
		_, err = stdout.Write(line)
	}
	return err
}

// AnswerLine spells an answer as pgchute._answer reads it, in a database of the given encoding.
func AnswerLine(answer any, encoding string) ([]byte, error) {
	text, err := json.Marshal(answer)
	return []byte(strings.ReplaceAll(preprocess.Storable(string(text), encoding), `\`, `\\`) + "\n"), err
}

func ask(dir folder, verb, argument string) (any, error) {
	switch verb {
	case "hello":
		return struct{}{}, errors.Join(dir.renew(), dir.remove())
	case "plan":
		return plan(dir, argument)
	case "split":
		return split(dir, argument)
	case "finish":
		return finish(dir)
	case "progress":
		return survey(), nil
	case "explain":
		return explain(dir)
	case "describe":
		return describe(dir, argument)
	}
	return nil, fmt.Errorf("unknown step %q", verb)
}
