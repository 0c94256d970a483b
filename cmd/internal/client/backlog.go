package client

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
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

// heading is a line of JSON in a backlog, which the reject's raw bytes follow.
type heading struct {
	Reject   reject
	RawBytes int
}

func (b *backlog) add(bad reject) error {
	if err := json.NewEncoder(&b.recent).Encode(heading{Reject: bad, RawBytes: len(bad.Raw)}); err != nil {
		return err
	}
	if b.recent.Len()+len(bad.Raw) < backlogInMemory {
		b.recent.Write(bad.Raw)
		return nil
	}
	start := b.overflow.size
	size, err := io.Copy(b.overflow, io.MultiReader(&b.recent, bytes.NewReader(bad.Raw)))
	b.onDisk = append(b.onDisk, io.NewSectionReader(b.overflow.file, start, size))
	return err
}

// drain passes the rejects on, in the order in which they were added. Raw is valid only during the call.
func (b *backlog) drain(take func(reject) error) error {
	in := bufio.NewReader(io.MultiReader(append(b.onDisk, &b.recent)...))
	var raw []byte
	for {
		line, err := in.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		var next heading
		if err := json.Unmarshal(line, &next); err != nil {
			return err
		}
		raw = slices.Grow(raw[:0], next.RawBytes)[:next.RawBytes]
		if _, err := io.ReadFull(in, raw); err != nil {
			return err
		}
		next.Reject.Raw = raw
		if err := take(next.Reject); err != nil {
			return err
		}
	}
}
