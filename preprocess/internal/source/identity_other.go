//go:build !unix

package source

import "io/fs"

// identity is not part of a FileInfo here, so size and mtime alone show a change.
func identity(fs.FileInfo) (inode, device uint64) { return 0, 0 }
