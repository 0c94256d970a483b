//go:build !amd64 || purego

package copyout

var useQuick = false

func newStep(kind, field int) step { return step{field: uint32(field), kind: uint32(kind)} }

func quickRows(*run) { panic("copyout: there is no kernel") }
