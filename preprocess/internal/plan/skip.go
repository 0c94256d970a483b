package plan

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/read"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// This file leaves out the files that cannot be read. It finds them before any row is loaded, so none must be removed.

// SkippedFile is a file that was left out, and why. Its size and time are zero if they could not be read.
type SkippedFile struct {
	Path     string       `json:"path"`
	Bytes    int64        `json:"bytes"`
	Modified time.Time    `json:"modified,omitzero"`
	Error    *fault.Error `json:"error"`
}

// ownError is a failure that is no fault of the file at hand.
type ownError struct{ error }

func (e ownError) Unwrap() error { return e.error }

// skip leaves out a file that has failed, and reports whether it may. file is nil if it could not be inspected.
func (pl *planner) skip(listed, file *source.File, err error) bool {
	p, path := pl.plan, listed.Path
	if _, isOwn := errors.AsType[ownError](err); isOwn || !p.Options.Effect.SkipsFiles {
		return false
	}
	skipped := SkippedFile{Path: path, Error: fault.From(fault.InFile(path, err))}
	if info, err := os.Stat(path); err == nil {
		skipped.Bytes = info.Size()
		skipped.Modified = info.ModTime().UTC()
	} else if known := cmp.Or(file, listed); known.ModTime != 0 {
		skipped.Bytes = known.Size
		skipped.Modified = time.Unix(0, known.ModTime).UTC()
	}
	if file != nil && !p.KeepPipes {
		_ = file.Close() // nothing was written
	}
	p.Skipped = append(p.Skipped, skipped)
	return true
}

// checkSupplies fails if the file has records, but neither it nor an expression fills one of some columns.
func (f File) checkSupplies(required []string) error {
	for _, name := range required {
		isComputed := f.Options.Shaping != nil && f.Options.Shaping.Compute[name] != ""
		if isComputed || slices.Contains(f.ColumnNames(), name) {
			continue
		}
		pass := read.Pass{Tolerant: f.Options.Tolerant}
		return pass.File(f.Input, f.NullRules(), func(*batch.Batch) error {
			return fault.New(fault.UndefinedColumn, "the file lacks column %q, by which rows are merged", name)
		})
	}
	return nil
}

// checkFields fails if the file lacks one of the fields that expressions read.
func (f File) checkFields(fields []string) error {
	for _, name := range fields {
		if !f.Layout.Empty && !slices.Contains(f.ColumnNames(), name) {
			return fault.New(fault.UndefinedColumn, "the file lacks field %q, which compute or filter reads", name)
		}
	}
	return nil
}

// readThrough returns the error at which a load would stop reading the file.
//
// A bad value is left to the load, since only the server can find all of those, and they should fare alike.
func (f File) readThrough() error {
	pass := read.Pass{Tolerant: f.Options.Tolerant}
	err := pass.File(f.Input, f.Rules(false), func(*batch.Batch) error { return nil })
	if err == nil || !isBadValue(fault.From(err)) {
		return err
	}
	// The value may come from a damaged archive, whose checksum is at its end.
	content, err := f.Source.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(io.Discard, content)
	return err
}

func isBadValue(e *fault.Error) bool {
	switch e.Code {
	case fault.BadFormat, fault.BadCharacter, fault.Untranslatable, fault.UndefinedColumn:
		return false
	}
	return e.Column != "" && !e.Fatal
}
