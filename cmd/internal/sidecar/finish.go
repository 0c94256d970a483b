package sidecar

import (
	"strings"
	"time"

	"github.com/pgchute/pgchute/preprocess"
)

// input is a row of the view pgchute.files.
type input struct {
	preprocess.Input
	Checksum int64 `json:"checksum"`
	rowCounts
	// Template is kept with the file's rejects. To keep the answer small, files that are written alike leave it
	// to the first of them, whose position is TemplateAt.
	Template   []byte `json:"template,omitempty"`
	TemplateAt int    `json:"template_at,omitempty"`
}

// rowCounts says how many records were read, and how many of those were blank lines or comments.
type rowCounts struct {
	Read  int64 `json:"read,omitempty"`
	Blank int64 `json:"blank,omitempty"`
}

// share is a chunk's part of a file's checksum and rows. The ledger keeps it, and release 0.1.0 counted no rows.
type share struct {
	preprocess.Sum
	rowCounts
}

// sharesOf relies on every file being stored, so that each has a Sum.
func sharesOf(outcome preprocess.Outcome) (shares []share) {
	for i, sum := range outcome.Sums {
		shares = append(shares, share{sum, rowCounts{outcome.Counts[i].Read, outcome.Counts[i].Blank}})
	}
	return shares
}

// fileError is the row of pgchute.files for a file that was left out.
type fileError struct {
	Path     string    `json:"path"`
	Bytes    int64     `json:"bytes"`
	Modified time.Time `json:"modified,omitzero"`
	Error    *Report   `json:"error"`
}

func fileErrorsOf(p *preprocess.Plan) (files []fileError) {
	for _, f := range p.Skipped() {
		report := NewReport(f.Error)
		report.Message = strings.ReplaceAll(report.Message, "\x00", "?") // jsonb cannot hold it
		files = append(files, fileError{Path: f.Path, Bytes: f.Bytes, Modified: f.Modified, Error: report})
	}
	return files
}

// finish runs once every chunk is read. It fails if a file has changed since it was planned.
func finish(dir folder) (map[string][]input, error) {
	p, err := dir.loadPlan()
	if err != nil {
		return nil, err
	}
	var s summary
	if err := dir.load("summary", &s); err != nil {
		return nil, err
	}
	sums, err := dir.sums()
	if err == nil && !s.Idle {
		err = p.Verify()
	}
	if err != nil {
		return nil, err
	}
	return map[string][]input{"inputs": inputsOf(p, append(sums, s.Sums...), s.Tolerant)}, nil
}

func inputsOf(p *preprocess.Plan, sums []share, tolerant bool) []input {
	inputs := []input{}
	for _, each := range p.Inputs() {
		inputs = append(inputs, input{Input: each})
	}
	for _, sum := range sums {
		inputs[sum.File].Checksum ^= sum.Value
		inputs[sum.File].Read += sum.Read
		inputs[sum.File].Blank += sum.Blank
	}
	if !tolerant {
		return inputs
	}
	templates, positions := p.Templates()
	var firstFiles []int
	for file, position := range positions {
		if position == len(firstFiles) {
			firstFiles = append(firstFiles, file)
			inputs[file].Template = templates[position]
		}
		inputs[file].TemplateAt = firstFiles[position]
	}
	return inputs
}
