package plan

import (
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/read"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// Excerpt is some records of a file that an earlier Plan has read.
type Excerpt struct {
	Source *source.File
	Lines  read.LineMap
	// Layout and ProvedOrder are what that Plan found. A few bad records could suggest others.
	Layout      *detect.Layout
	ProvedOrder string
}

func (pl *planner) addExcerpt(x Excerpt) error {
	p := pl.plan
	layout, err := detect.Excerpt(x.Source, p.Options, pl.table, x.Layout)
	if err != nil {
		return err
	}
	entry := Entry{Source: x.Source, Layout: pl.placeOf(layout), ProvedOrder: &x.ProvedOrder, Lines: x.Lines}
	if entry.Partition, err = pl.partitionOf(x.Source.Path, layout); err != nil {
		return err
	}
	p.Files = append(p.Files, entry)
	return nil
}
