package cluster

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// relocate mirrors the installation at prefix, and returns the mirror's server
// binary and its extension folder, which is ours to add to.
//
// The server finds its share and library folders relative to its own binary,
// after resolving links. So that binary is a copy, the folders on the way to it
// and to the extensions are real, and all else is a link to the original.
func (in installation) relocate(prefix string) (postgres, extensionDir string, err error) {
	postgres = filepath.Join(in.binDir, "postgres")
	extensionDir = filepath.Join(in.shareDir, "extension")
	top := in.binDir
	for !within(in.shareDir, top) || !within(in.libDir, top) {
		top = filepath.Dir(top)
	}

	moved := func(path string) string { return filepath.Join(prefix, strings.TrimPrefix(path, top)) }

	var mirror func(src, dst string) error
	mirror = func(src, dst string) error {
		switch {
		case src == postgres:
			image, err := os.ReadFile(src)
			if err != nil {
				return err
			}
			repoint(image, in.shareDir, moved(in.shareDir))
			return writeExecutable(dst, image)
		case filepath.Dir(src) == extensionDir && strings.HasPrefix(filepath.Base(src), "pgchute"):
			return nil // an installed pgchute must be neither used nor overwritten
		case !within(postgres, src) && !within(extensionDir, src):
			return os.Symlink(src, dst)
		}
		entries, err := os.ReadDir(src)
		if err != nil {
			return err
		}
		if err := makePublicDir(dst); err != nil {
			return err
		}
		for _, entry := range entries {
			if err := mirror(filepath.Join(src, entry.Name()), filepath.Join(dst, entry.Name())); err != nil {
				return err
			}
		}
		return nil
	}
	return moved(postgres), moved(extensionDir), mirror(top, prefix)
}

// repoint replaces a compiled-in path, where padding follows it that leaves room.
//
// Conda installs a binary by writing the real prefix over a long placeholder and
// padding it with NULs. The server's own relocation then fails, since the
// placeholder's length was compiled in too. So its path is changed the same way.
func repoint(image []byte, from, to string) {
	const condaPadding = 64 // more than alignment ever leaves between strings
	room := max(len(to)-len(from)+1, condaPadding)
	padded := append([]byte("\x00"+from), make([]byte, room)...)
	if at := bytes.Index(image, padded); at >= 0 {
		slot := image[at+1 : at+len(padded)]
		clear(slot)
		copy(slot, to)
	}
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// makePublicDir makes a folder that the server's user can read, whatever the umask.
func makePublicDir(path string) error {
	if err := os.Mkdir(path, 0o755); err != nil {
		return err
	}
	return os.Chmod(path, 0o755)
}

func writeExecutable(path string, image []byte) error {
	// A child forked while the file is open would make running it fail with ETXTBSY.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return errors.Join(os.WriteFile(path, image, 0o755), os.Chmod(path, 0o755))
}
