//go:build !amd64 || purego

package copyout

const useQuick = false

func newStep(kind, field int) step { return step{field: uint32(field), kind: uint32(kind)} }

// quickRows is never reached, as newRun returns nil.
func quickRows(*run) {}
