//go:build !amd64 || purego

package delimited

import "github.com/pgchute/pgchute/preprocess/internal/batch"

// Without their kernels, these take nothing, and leave all to their callers.

const useVectors = false

func collapseDoubled(_, _ []byte, _ byte) (read, written int) { return 0, 0 }

func (*Reader) cleanFields(_ *batch.Batch, _, i int, start uint32) (int, uint32) { return i, start }
