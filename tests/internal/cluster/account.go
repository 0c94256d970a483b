package cluster

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// account is the OS user that the server runs as.
type account struct {
	name       string
	credential *syscall.Credential // nil if it is this process's own user
}

func serverAccount() (account, error) {
	if os.Geteuid() != 0 {
		self, err := user.Current()
		if err != nil {
			return account{}, err
		}
		return account{name: self.Username}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		u, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(u.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(u.Gid, 10, 32)
		return account{name, &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(uidErr, gidErr)
	}
	return account{}, errors.New("PostgreSQL does not run as root, and there is no user postgres or nobody: add one, or run as a plain user")
}

// Share gives path, and all below it, to the server's OS user, so that the
// server can read it whatever its mode. It is meant for files in FilesDir.
func (c *Cluster) Share(path string) error {
	owner := c.account.credential
	if owner == nil {
		return nil
	}
	return filepath.WalkDir(path, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, int(owner.Uid), int(owner.Gid))
	})
}

// WriteFile puts a file in FilesDir, readable by the server, and returns its path.
func (c *Cluster) WriteFile(name string, data []byte) (string, error) {
	path := filepath.Join(c.FilesDir, name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return "", err
	}
	return path, c.Share(path)
}
