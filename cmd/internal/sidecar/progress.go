package sidecar

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pgchute/pgchute/preprocess"
)

// summary is what the plan step leaves for those who report on a call.
type summary struct {
	Label   json.RawMessage `json:"label"`
	Started time.Time       `json:"started"`
	Bytes   int64           `json:"bytes"`
	// Earlier is what earlier calls have loaded, and Idle says that they left nothing to do.
	Earlier progress `json:"earlier"`
	Idle    bool     `json:"idle"`
}

// progress is how far one task has come, or the sum of several.
type progress struct {
	Load int64 `json:"load,omitempty"`
	// Chunk is what the latest COPY was to load: the task's chunk, or the rest of it as text.
	Chunk preprocess.Chunk `json:"chunk"`
	Rows  int64            `json:"rows"`
	Bytes int64            `json:"bytes"`
	Sums  []preprocess.Sum `json:"sums,omitempty"`
}

func (p *progress) add(more progress) {
	p.Load = more.Load
	p.Rows += more.Rows
	p.Bytes += more.Bytes
	p.Sums = append(p.Sums, more.Sums...)
}

// meter keeps an emitter's progress in a file.
type meter struct {
	progress
	dir   folder
	name  string
	saved time.Time
}

const meterInterval = 100 * time.Millisecond

func (m *meter) report(rows, bytes int64) {
	m.Rows, m.Bytes = rows, bytes
	if time.Since(m.saved) > meterInterval {
		_ = m.save() // the last one counts, and is checked
	}
}

func (m *meter) save() error {
	m.saved = time.Now()
	return m.dir.save(m.name, m.progress)
}

// total returns the folder's summary, and the progress of all its tasks with that of earlier calls.
func (f folder) total() (s summary, total progress, err error) {
	if err := f.load("summary", &s); err != nil {
		return s, total, err
	}
	entries, err := os.ReadDir(string(f))
	total.add(s.Earlier)
	for _, entry := range entries {
		var p progress
		if strings.HasPrefix(entry.Name(), "progress.") {
			if err := f.load(entry.Name(), &p); err != nil {
				return s, total, err
			}
			total.add(p)
		}
	}
	return s, total, err
}

// running is a row of the view pgchute.progress.
type running struct {
	Label     json.RawMessage `json:"label"`
	Load      int64           `json:"load_id,omitempty"`
	Rows      int64           `json:"rows_read"`
	BytesRead int64           `json:"bytes_read"`
	Bytes     int64           `json:"bytes"`
	// SecondsLeft assumes that the call keeps its pace.
	SecondsLeft *float64 `json:"seconds_left"`
}

// survey reports on every call in the cluster that has a folder.
func survey() map[string][]running {
	all := []running{}
	paths, _ := filepath.Glob(filepath.Join(tempDir, folderPrefix+"*")) // the pattern is valid
	for _, path := range paths {
		s, total, err := folder(path).total()
		if err != nil {
			continue // the call is still planning, or has just ended
		}
		r := running{Label: s.Label, Load: total.Load, Rows: total.Rows, BytesRead: total.Bytes, Bytes: s.Bytes}
		if gained := total.Bytes - s.Earlier.Bytes; gained > 0 {
			r.SecondsLeft = new(time.Since(s.Started).Seconds() * float64(s.Bytes-total.Bytes) / float64(gained))
		}
		all = append(all, r)
	}
	return map[string][]running{"loads": all}
}
