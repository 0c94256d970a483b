//go:build !amd64 || purego

package jsonread

import "github.com/pgchute/pgchute/preprocess/internal/batch"

// simdParser is empty in builds without simdjson-go, which then is not linked.
type simdParser struct{}

func simdSupported() bool { return false }

func (*simdParser) read(*reader, *batch.Batch) {}
