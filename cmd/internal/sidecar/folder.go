package sidecar

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// A program starts in the data directory. After a crash, the server removes what has this prefix.
const (
	tempDir      = "base/pgsql_tmp"
	folderPrefix = "pgsql_tmp_pgchute."
)

// folder is the path of one call's private files. Its name holds the pid of the calling session.
type folder string

func openFolder(name string) (folder, error) {
	if !strings.HasPrefix(name, folderPrefix) || filepath.Base(name) != name {
		return "", fmt.Errorf("%q is not the name of a pgchute folder", name)
	}
	return folder(filepath.Join(tempDir, name)), nil
}

func (f folder) path(name string) string { return filepath.Join(string(f), filepath.Base(name)) }

// put stores what arrives as one line of hex.
func (f folder) put(name string, stdin io.Reader) error {
	line, err := io.ReadAll(stdin)
	if err != nil {
		return err
	}
	content, err := hex.DecodeString(strings.TrimSpace(string(line)))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return unwritable(err)
	}
	return f.write(name, content)
}

// write replaces a file in one step, as another process may be reading it.
func (f folder) write(name string, content []byte) error {
	draft := f.path("new." + name)
	if err := os.WriteFile(draft, content, 0o600); err != nil {
		return unwritable(err)
	}
	return unwritable(os.Rename(draft, f.path(name)))
}

// growingFile is a file in the folder that is made, or emptied, at the first write.
type growingFile struct {
	path string
	file *os.File
}

func (g *growingFile) Write(p []byte) (n int, err error) {
	if g.file == nil {
		g.file, err = os.OpenFile(g.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return 0, unwritable(err)
		}
	}
	n, err = g.file.Write(p)
	return n, unwritable(err)
}

func (g *growingFile) close() error {
	if g.file == nil {
		return nil
	}
	return unwritable(g.file.Close())
}

func (f folder) save(name string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return f.write(name, content)
}

func (f folder) load(name string, value any) error {
	content, err := os.ReadFile(f.path(name))
	if err != nil {
		return err
	}
	return json.Unmarshal(content, value)
}

func (f folder) has(name string) bool {
	_, err := os.Stat(f.path(name))
	return err == nil
}

// renew creates f, or clears it of the tasks of an earlier try. A spooled pipe stays.
func (f folder) renew() error {
	sweep()
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return unwritable(err)
	}
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		switch kind, _, _ := strings.Cut(entry.Name(), "."); kind {
		case "progress", "rejects", "queue", taskKind, pieceKind, orderKind, countsFile, slicesFile:
			err = errors.Join(err, os.Remove(f.path(entry.Name())))
		}
	}
	return err
}

// remove deletes f. It is renamed first, so that a feeder or a worker that is still running can add no file to it.
func (f folder) remove() error {
	renamed := string(f) + ".removed"
	if err := os.Rename(string(f), renamed); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		// A full disk may have no room for the new name.
		return os.RemoveAll(string(f))
	}
	return os.RemoveAll(renamed)
}

// sweep deletes the folders of sessions that were terminated before they could delete theirs.
func sweep() {
	entries, _ := os.ReadDir(tempDir) // this is a courtesy
	for _, entry := range entries {
		if f, err := openFolder(entry.Name()); err == nil && f.isOrphaned() {
			_ = f.remove()
		}
	}
}

// isOrphaned reports whether the session that f belongs to has ended.
func (f folder) isOrphaned() bool {
	owner, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(string(f)), folderPrefix), ".")
	pid, err := strconv.Atoi(owner)
	if err != nil {
		return false
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return true
	}
	defer func() { _ = process.Release() }()
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
