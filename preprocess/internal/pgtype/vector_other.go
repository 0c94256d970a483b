//go:build !amd64 || purego

package pgtype

const useVectorKernel = false

func putPlainElements(_, _ []byte) (written, read int) { return 0, 0 }
