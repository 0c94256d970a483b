//go:build !amd64 || purego

package delimited

// collapseDoubled takes nothing without its kernel, and leaves all to pairs.collapse.
func collapseDoubled(_, _ []byte, _ byte) (read, written int) { return 0, 0 }
