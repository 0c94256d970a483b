package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// backlogInMemory is about how much of a backlog stays in memory.
const backlogInMemory = 256 << 10

// backlog holds the rejects of one chunk until those of all earlier chunks are written.
// A chunk can be a whole file, so all but the last few wait on disk.
type backlog struct {
	// overflow belongs to the chunk's worker, which appends the rejects of its later chunks.
	overflow *scratch
	onDisk   []io.Reader
	recent   bytes.Buffer
}

func (b *backlog) add(bad reject) error {
	if err := json.NewEncoder(&b.recent).Encode(bad); err != nil {
		return err
	}
	if b.recent.Len() < backlogInMemory {
		return nil
	}
	start := b.overflow.size
	size, err := b.recent.WriteTo(b.overflow)
	b.onDisk = append(b.onDisk, io.NewSectionReader(b.overflow.file, start, size))
	return err
}

// drain passes the rejects on, in the order in which they were added.
func (b *backlog) drain(take func(reject) error) error {
	decoder := json.NewDecoder(io.MultiReader(append(b.onDisk, &b.recent)...))
	for {
		var bad reject
		err := decoder.Decode(&bad)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = take(bad)
		}
		if err != nil {
			return err
		}
	}
}
