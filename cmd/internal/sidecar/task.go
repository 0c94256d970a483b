package sidecar

import (
	"fmt"

	"github.com/pgchute/pgchute/preprocess"
)

// task is one chunk to load: type pgchute._task, which explains the fields.
type task struct {
	Number  int              `json:"number"`
	Chunk   preprocess.Chunk `json:"chunk"`
	Columns []string         `json:"columns"`
	Bytes   int64            `json:"bytes"`
	Paths   map[int]string   `json:"paths,omitempty"`
}

// file names one of a task's files. Each emit for the task replaces them.
func (t *task) file(kind string) string { return fmt.Sprintf("%s.%d", kind, t.Number) }

// position is where the next queue starts.
type position struct {
	Cursor  preprocess.Cursor `json:"cursor"`
	Number  int               `json:"number"`
	Workers int               `json:"workers"`
	// WithPaths asks for each task's Paths.
	WithPaths bool `json:"with_paths"`
	// CommitsChunks tells a feeder that the load is not atomic.
	CommitsChunks bool `json:"commits_chunks,omitempty"`
}
