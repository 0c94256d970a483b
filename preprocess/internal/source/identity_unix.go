//go:build unix

package source

import (
	"io/fs"
	"syscall"
)

func identity(info fs.FileInfo) (inode, device uint64) {
	if s, ok := info.Sys().(*syscall.Stat_t); ok {
		return uint64(s.Ino), uint64(s.Dev) //nolint:unconvert // the types differ between systems
	}
	return 0, 0
}
