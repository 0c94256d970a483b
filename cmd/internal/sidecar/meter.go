package sidecar

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pgchute/pgchute/preprocess"
)

// countsFile has a slot for each task, by its number, so that a report on a load reads one file.
// Only reports of progress use it, so it does no harm to read a slot while it is being written.
const (
	countsFile = "counts"
	slotSize   = 3 * 8
)

// counts is how far one task has come, or the sum of several.
type counts struct {
	Load  int64 `json:"load,omitempty"`
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
}

func (c *counts) add(more counts) {
	c.Load = max(c.Load, more.Load)
	c.Rows += more.Rows
	c.Bytes += more.Bytes
}

// progress is what the steps locate and finish need to know of a task.
type progress struct {
	// Chunk is what the latest COPY was to load: the task's chunk, or the rest of it as text.
	Chunk preprocess.Chunk `json:"chunk"`
	Sums  []share          `json:"sums,omitempty"`
}

// meter keeps an emitter's counts and progress in the folder.
type meter struct {
	dir    folder
	task   *task
	counts counts
	saved  time.Time
}

const meterInterval = 100 * time.Millisecond

func (m *meter) report(rows, bytes int64) {
	m.counts.Rows, m.counts.Bytes = rows, bytes
	if time.Since(m.saved) > meterInterval {
		_ = m.saveCounts() // the last one counts, and is checked
	}
}

// save runs before a COPY, and after it with the sums.
func (m *meter) save(sums []share) error {
	if err := m.dir.save(m.task.file("progress"), progress{Chunk: m.task.Chunk, Sums: sums}); err != nil {
		return err
	}
	return unwritable(m.saveCounts())
}

func (m *meter) saveCounts() error {
	m.saved = time.Now()
	var slot []byte
	for _, n := range []int64{m.counts.Load, m.counts.Rows, m.counts.Bytes} {
		slot = binary.LittleEndian.AppendUint64(slot, uint64(n))
	}
	file, err := os.OpenFile(m.dir.path(countsFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(slot, int64(m.task.Number)*slotSize)
	return errors.Join(err, file.Close())
}

// addUpCounts covers the tasks of this call.
func (f folder) addUpCounts() (total counts, err error) {
	slots, err := os.ReadFile(f.path(countsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return total, nil // no task has begun
	}
	for slot := range slices.Chunk(slots[:len(slots)-len(slots)%slotSize], slotSize) {
		field := func(n int) int64 { return int64(binary.LittleEndian.Uint64(slot[8*n:])) }
		total.add(counts{Load: field(0), Rows: field(1), Bytes: field(2)})
	}
	return total, err
}

// sums returns those of the tasks of this call. It reads a file for each, so it should run only once.
func (f folder) sums() (sums []share, err error) {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "progress.") {
			continue
		}
		var p progress
		if err := f.load(entry.Name(), &p); err != nil {
			return nil, err
		}
		sums = append(sums, p.Sums...)
	}
	return sums, err
}
