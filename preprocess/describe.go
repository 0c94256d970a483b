package preprocess

import "github.com/pgchute/pgchute/preprocess/internal/describe"

// Description is a table that can hold some files without losing anything. Its fields are:
//
//	Columns  the table's columns
//	Dialect  how the first file is read, as pairs of an option's name and its value
//	Rows     the number of rows read
//	Notices  what the user should be told
type Description = describe.Description

// DescribedColumn is one column of a Description: its Name, its SQL Type, and a Sample value.
type DescribedColumn = describe.DescribedColumn

// Describe reads all of sources and infers a name and a type for each column.
func Describe(sources []string, o Options) (*Description, error) {
	return describe.Files(sources, o.set, nil)
}

// Describe is the package's Describe, but leaves the pipes for a Plan to read.
func (k *Pipes) Describe(sources []string, o Options) (*Description, error) {
	return describe.Files(sources, o.set, k.internal())
}

// LackingColumns describes the columns that target lacks for the fields of the files that [NewPlan] would take.
// It reads pipes only if s has Pipes.
func LackingColumns(sources []string, o Options, target *Target, s Selection) (*Description, error) {
	return describe.Lacking(s.request(sources, o, target))
}
