// Package fault defines the one error type that users see, in PostgreSQL's
// style: a SQLSTATE, a short lower-case message and a full-sentence hint.
// Each layer adds the part of the location that it knows.
package fault

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// The SQLSTATEs that pgchute raises itself.
const (
	NotSupported     = "0A000"
	BadDatetime      = "22007"
	BadCharacter     = "22021"
	BadOption        = "22023"
	BadValue         = "22P02"
	BadFormat        = "22P04"
	Untranslatable   = "22P05"
	NoPermission     = "42501"
	SyntaxError      = "42601"
	UndefinedColumn  = "42703"
	DatatypeMismatch = "42804"
	LimitExceeded    = "54000"
	FileChanged      = "55000"
	IOError          = "58030"
	UndefinedFile    = "58P01"
)

// shownBytes is how much of a value an error repeats.
const shownBytes = 100

// Error is a failure with as much of its location as is known.
type Error struct {
	Code    string `json:"code"` // SQLSTATE
	Message string `json:"message"`
	Detail  string `json:"detail,omitempty"`
	Hint    string `json:"hint,omitempty"` // names an option as "option date_order"
	File    string `json:"file,omitempty"`
	Line    int64  `json:"line,omitempty"` // physical, from 1
	Column  string `json:"column,omitempty"`
	Value   string `json:"value,omitempty"` // ready to print: see Show
	// Fatal marks a fault in the data that setting one record aside would not mend.
	Fatal bool `json:"-"`
}

// New returns an Error with no location.
func New(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// From returns the Error inside err, or else err as an I/O error.
func From(err error) *Error {
	var e *Error
	if errors.As(err, &e) {
		return e
	}
	return New(IOError, "%v", err)
}

// InFile names the file in an error that has none yet. A nil error stays nil.
func InFile(path string, err error) error {
	if err == nil {
		return nil
	}
	e := From(err)
	if e.File == "" {
		e.File = path
	}
	return e
}

// WithHint sets the hint and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// AtLine sets the line and returns e.
func (e *Error) AtLine(line int64) *Error {
	e.Line = line
	return e
}

// AsFatal sets Fatal and returns e.
func (e *Error) AsFatal() *Error {
	e.Fatal = true
	return e
}

// InColumn sets the column and its value, and returns e.
func (e *Error) InColumn(name string, value []byte) *Error {
	e.Column, e.Value = name, Show(value)
	return e
}

// Error returns the location and the message on one line.
func (e *Error) Error() string {
	var where []string
	if e.File != "" {
		where = append(where, `file "`+e.File+`"`)
	}
	if e.Line > 0 {
		where = append(where, fmt.Sprintf("line %d", e.Line))
	}
	if e.Column != "" {
		where = append(where, `column "`+e.Column+`"`)
	}
	if e.Value != "" {
		where = append(where, "value "+e.Value)
	}
	if len(where) == 0 {
		return e.Message
	}
	return strings.Join(where, ", ") + ": " + e.Message
}

// Show quotes and shortens input bytes so that any message can carry them.
func Show(value []byte) string {
	if len(value) <= shownBytes {
		return strconv.Quote(string(value))
	}
	cut := shownBytes
	for cut > shownBytes-3 && value[cut]&0xC0 == 0x80 {
		cut--
	}
	return strconv.Quote(string(value[:cut])) + "..."
}
