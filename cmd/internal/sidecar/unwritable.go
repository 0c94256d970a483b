package sidecar

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/pgchute/pgchute/preprocess"
)

// DiskFullStatus is the exit status that goes with ErrDiskFull. pgchute._disk_full_error knows it.
const DiskFullStatus = 98

// ErrDiskFull ends a step that gives no answer, and has no room to leave its reason in the folder either.
var ErrDiskFull = errors.New("the server's temporary folder is full")

const (
	codeDiskFull = "53100"
	codeIOError  = "58030"
)

// unwritable explains the error, if there is one, of a write to the folder.
func unwritable(err error) error {
	if err == nil {
		return nil
	}
	e := &preprocess.Error{
		Code:    codeIOError,
		Message: fmt.Sprintf("could not write to the server's temporary folder: %v", err),
		Hint:    tempDir + " in the data directory must be writable by the server's OS user, and have free space.",
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		e.Code = codeDiskFull
	}
	return e
}

// markDiskFull adds ErrDiskFull to an error whose first cause is a full disk.
func markDiskFull(err error) error {
	if e, ok := errors.AsType[*preprocess.Error](err); ok && e.Code == codeDiskFull {
		return errors.Join(err, ErrDiskFull)
	}
	return err
}
