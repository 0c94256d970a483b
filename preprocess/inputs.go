package preprocess

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// Selection says which of the files that a Plan's sources name it takes, and how.
type Selection struct {
	// Spool, if not empty, is a folder that pipes are copied into, so that other processes can read them.
	Spool string
	// Pipes, if not nil, keeps the pipes instead, for this process to read again.
	Pipes *Pipes
	// AllowEmpty lets a source find no file, provided that the directory to look in exists.
	AllowEmpty bool
	// Loaded lists the files to leave out.
	Loaded []Content
}

// Content identifies what a file holds. See Sum for the checksum.
type Content struct {
	Bytes    int64 `json:"bytes"`
	Checksum int64 `json:"checksum"`
}

// Input is one file of a Plan.
type Input struct {
	Path     string    `json:"path"`
	Bytes    int64     `json:"bytes"`
	Modified time.Time `json:"modified"`
}

// Run is a series of files that supply the same columns. First and Last are positions in the Plan.
type Run struct {
	First   int      `json:"first"`
	Last    int      `json:"last"`
	Columns []string `json:"columns"`
}

func (s Selection) expand(sources []string) (paths []string, err error) {
	for _, arg := range sources {
		found, err := source.Expand([]string{arg})
		if err != nil && s.AllowEmpty {
			err = source.UnlessEmpty(arg, err)
		}
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	return paths, nil
}

// checksums holds those of the loaded files, by their size.
type checksums map[int64][]int64

func (s Selection) checksums() checksums {
	bySize := checksums{}
	for _, c := range s.Loaded {
		bySize[c.Bytes] = append(bySize[c.Bytes], c.Checksum)
	}
	return bySize
}

// include reads file only if one of them has its size.
func (c checksums) include(file *source.File) (bool, error) {
	if c[file.Size] == nil || !file.Stored() {
		return false, nil
	}
	sum, err := file.Checksum()
	return err == nil && slices.Contains(c[file.Size], sum), err
}

// noteLeftOut records the files that were loaded before.
func (p *Plan) noteLeftOut(paths []string) {
	const named = 3
	if p.c.LeftOut = len(paths); len(paths) == 0 {
		return
	}
	what, list := "1 file that is", `"`+strings.Join(paths[:min(len(paths), named)], `", "`)+`"`
	if len(paths) > 1 {
		what = fmt.Sprintf("%d files that are", len(paths))
	}
	if len(paths) > named {
		list += fmt.Sprintf(" and %d more", len(paths)-named)
	}
	p.notices = append(p.notices, fmt.Sprintf("left out %s already loaded: %s", what, list))
}

// LeftOut counts the files that Selection.Loaded kept out of p.
func (p *Plan) LeftOut() int { return p.c.LeftOut }

// Inputs lists the files in order. Chunks, sums and records name a file by its position here.
func (p *Plan) Inputs() []Input {
	inputs := make([]Input, len(p.c.Files))
	for i, f := range p.c.Files {
		inputs[i] = Input{Path: f.Source.Path, Bytes: f.Source.Size, Modified: time.Unix(0, f.Source.ModTime).UTC()}
	}
	return inputs
}

// Runs divides the files into the fewest runs. Every chunk lies within one, and has its columns.
func (p *Plan) Runs() []Run {
	runs := []Run{}
	for file := range p.c.Files {
		columns := p.Columns(Chunk{File: file})
		if last := len(runs) - 1; last >= 0 && slices.Equal(runs[last].Columns, columns) {
			runs[last].Last = file
		} else {
			runs = append(runs, Run{First: file, Last: file, Columns: columns})
		}
	}
	return runs
}

// Verify fails if any file is no longer the one that was planned. A pipe cannot change.
func (p *Plan) Verify() error {
	for _, f := range p.c.Files {
		if !f.Source.Stored() {
			continue
		}
		if err := f.Source.Verify(); err != nil {
			return inFile(f.Source.Path, err)
		}
	}
	return nil
}
