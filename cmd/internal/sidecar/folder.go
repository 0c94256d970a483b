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

	"github.com/pgchute/pgchute/preprocess"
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
		return err
	}
	return f.write(name, content)
}

// write replaces a file in one step, as another process may be reading it.
func (f folder) write(name string, content []byte) error {
	draft := f.path("new." + name)
	if err := os.WriteFile(draft, content, 0o600); err != nil {
		return unwritable(err)
	}
	return os.Rename(draft, f.path(name))
}

func unwritable(err error) error {
	return &preprocess.Error{
		Code: "58030", Message: fmt.Sprintf("could not write to the server's temporary folder: %v", err),
		Hint: tempDir + " in the data directory must be writable by the server's OS user, and have free space.",
	}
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

func (f folder) loadPlan() (*preprocess.Plan, error) {
	var p preprocess.Plan
	if err := f.load("plan", &p); err != nil {
		return nil, err
	}
	zone, err := os.ReadFile(f.path("zone"))
	if errors.Is(err, fs.ErrNotExist) {
		return &p, nil
	} else if err != nil {
		return nil, err
	}
	return &p, p.SetZone(zone)
}

// renew creates f, or clears it of the tasks of an earlier try. A spooled pipe stays.
func (f folder) renew() error {
	sweep()
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return unwritable(err)
	}
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "progress.") || strings.HasPrefix(entry.Name(), "rejects.") {
			err = errors.Join(err, os.Remove(f.path(entry.Name())))
		}
	}
	return err
}

func (f folder) remove() error { return os.RemoveAll(string(f)) }

// sweep deletes the folders of sessions that were terminated before they could delete theirs.
func sweep() {
	entries, _ := os.ReadDir(tempDir) // this is a courtesy
	for _, entry := range entries {
		if rest, ours := strings.CutPrefix(entry.Name(), folderPrefix); ours {
			owner, _, _ := strings.Cut(rest, ".")
			if pid, err := strconv.Atoi(owner); err == nil && hasEnded(pid) {
				_ = os.RemoveAll(filepath.Join(tempDir, entry.Name()))
			}
		}
	}
}

func hasEnded(pid int) bool {
	process, err := os.FindProcess(pid)
	return err != nil || errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
