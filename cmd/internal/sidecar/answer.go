package sidecar

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/pgchute/pgchute/preprocess"
)

// Report is an error as the SQL helpers raise it.
type Report struct {
	Code       string `json:"code"`
	Message    string `json:"message"`
	Detail     string `json:"detail,omitempty"`
	Hint       string `json:"hint,omitempty"`
	Column     string `json:"column,omitempty"`
	Constraint string `json:"constraint,omitempty"`
}

// NewReport puts an error's place in its message.
func NewReport(err error) *Report {
	e := preprocess.AsError(err)
	message := strings.ToValidUTF8(e.Error(), "?")
	return &Report{Code: e.Code, Message: message, Detail: e.Detail, Hint: e.Hint, Column: e.Column}
}

// OnServer makes clear, in the error for a file that is missing or unreadable, whose files were looked for.
func OnServer(err error) error {
	e, ok := errors.AsType[*preprocess.Error](err)
	if ok && !preprocess.IsURL(e.File) && (e.Code == "58P01" || e.Code == "42501") {
		e.Message += "; it is the database server that looked"
		e.Hint = "The path must be on the server's machine, and readable by its OS user. " +
			`For a file on the client, use "pgchute load".`
	}
	return err
}

// WriteAnswer writes an answer, or else the refusal if that is not nil, for pgchute._answer to read.
func WriteAnswer(out io.Writer, answer any, refusal error, encoding string) error {
	if refusal != nil {
		answer = map[string]*Report{"refusal": NewReport(refusal)}
	}
	line, err := answerLine(answer, encoding)
	if err != nil {
		return err
	}
	_, err = out.Write(line)
	return err
}

// answerLine spells an answer as one line of JSON in COPY text, for a database of the given encoding.
func answerLine(answer any, encoding string) ([]byte, error) {
	text, err := json.Marshal(answer)
	storable := preprocess.Storable(string(text), encoding)
	return []byte(strings.ReplaceAll(storable, `\`, `\\`) + "\n"), err
}
