//go:build !amd64 || purego

package copyout

import "github.com/pgchute/pgchute/preprocess/internal/batch"

const useQuick = false

func quickColumns(*byte, *byte, *batch.Field, []step) (taken, written int) { return 0, 0 }
