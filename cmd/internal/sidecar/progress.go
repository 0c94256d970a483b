package sidecar

import (
	"encoding/json"
	"path/filepath"
	"time"
)

// summary is what the plan step leaves for those who report on a call.
type summary struct {
	Label   json.RawMessage `json:"label"`
	Started time.Time       `json:"started"`
	Bytes   int64           `json:"bytes"`
	// Earlier is what earlier calls have loaded, with its Sums. Idle says that they left nothing to do.
	Earlier counts  `json:"earlier"`
	Sums    []share `json:"sums,omitempty"`
	// Tolerant says that the load may keep rejects.
	Tolerant bool `json:"tolerant,omitempty"`
	Idle     bool `json:"idle"`
}

// total returns the folder's summary, and the counts of all its tasks with those of earlier calls.
func (f folder) total() (s summary, total counts, err error) {
	if err := f.load("summary", &s); err != nil {
		return s, total, err
	}
	total, err = f.addUpCounts()
	total.add(s.Earlier)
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
