package client

import "github.com/pgchute/pgchute/preprocess"

// This file counts rows by file. Its twin in the SQL helpers is _rows_by_file in sql/load/files.sql.

// FileResult is what became of one file.
type FileResult struct {
	Path         string `json:"path"`
	Bytes        int64  `json:"bytes"`
	RowsRead     int64  `json:"rows_read"`
	RowsRejected int64  `json:"rows_rejected"`
	// These are nil if the server has skipped rows whose file is unknown.
	RowsLoaded  *int64 `json:"rows_loaded"`
	RowsSkipped *int64 `json:"rows_skipped"`
	// Error is why the file was left out, if it was.
	Error *preprocess.Error `json:"error,omitempty"`
}

// fileCounts says how many records of a file were read, and how many of those were blank lines or comments.
type fileCounts struct{ read, blank int64 }

// countFiles notes the files of a task that has succeeded, before its counters are added to the total.
func (a *attempt) countFiles(t *task) {
	for _, count := range t.read.Counts {
		a.counts[count.File].read += count.Read
		a.counts[count.File].blank += count.Blank
	}
	// What the server has skipped of a chunk can be put down to a file only if the chunk has no other.
	counters := &t.findings.Counters
	if skipped := counters.Skipped - counters.Blank; skipped > 0 && t.chunk.File == t.chunk.Through {
		counters.SkipsByFile = map[int]int64{t.chunk.File: skipped}
	}
}

// byFile lists the files that were loaded, and then those that were left out.
func (a *attempt) byFile() (files []FileResult) {
	skips, unplaced := a.total.SkipsByFile, a.total.Skipped-a.total.Blank
	if len(a.inputs) == 1 {
		skips = map[int]int64{0: unplaced}
	}
	for _, rows := range skips {
		unplaced -= rows
	}
	for i, input := range a.inputs {
		f := FileResult{Path: input.Path, Bytes: input.Bytes, RowsRead: a.counts[i].read}
		f.RowsRejected = a.rejects.byFile[i]
		if unplaced == 0 {
			f.RowsSkipped = new(a.counts[i].blank + skips[i])
			f.RowsLoaded = new(f.RowsRead - f.RowsRejected - *f.RowsSkipped)
		}
		files = append(files, f)
	}
	for _, skipped := range a.plan.Skipped() {
		files = append(files, FileResult{
			Path: skipped.Path, Bytes: skipped.Bytes, RowsLoaded: new(int64), RowsSkipped: new(int64),
			Error: skipped.Error,
		})
	}
	return files
}
