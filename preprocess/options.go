package preprocess

import (
	"github.com/pgchute/pgchute/preprocess/internal/names"
	"github.com/pgchute/pgchute/preprocess/internal/options"
)

// Options are checked read options. The zero value detects everything.
type Options struct{ set options.Options }

// ParseOptions checks read options given by name, with values as decoded from
// JSON. Any value may also be a string, as on a command line.
func ParseOptions(given map[string]any) (Options, error) {
	set, err := options.Parse(given)
	return Options{set}, err
}

// OverrideOptions returns options for [ParseOptions] with some of them changed. An option that is given by column,
// such as constants, keeps the entries that changes does not name. A nil value removes an option.
func OverrideOptions(given, changes map[string]any) map[string]any {
	return options.Override(given, changes)
}

// Tolerant returns o for a load that sets bad rows aside. Planning then passes over them, and chunks are smaller.
func (o Options) Tolerant() Options {
	o.set.Tolerant = true
	return o
}

// Keyed returns o for a load that merges rows by a key. A JSON file then supplies only the columns
// whose keys it uses, which planning may have to read all of it to learn. A chunk may span several Runs:
// it has every column that any file supplies, with NULL for those that its own files lack.
func (o Options) Keyed() Options {
	o.set.Keyed = true
	return o
}

// Effect is what a load does to the rows that its table has.
type Effect struct {
	// Key has the columns by which rows are merged. It may be nil if none of them takes NULL.
	// A JSON record that lacks one is a bad row.
	Key []string
	// Updates says that stored rows take the values of the input, and Drops that those which it lacks are removed.
	Updates, Drops bool
	// SkipsFiles has planning read every file through, and leave out those that fail: see [Plan.Skipped].
	SkipsFiles bool
	// AddsColumns says that the table has been given the columns of [LackingColumns].
	AddsColumns bool
}

// WithEffect returns o for a load that changes stored rows, and so cannot let as much pass as an append.
func (o Options) WithEffect(e Effect) Options {
	o.set.Effect = options.Effect(e)
	return o
}

// WithShaping returns o for a load whose server computes some columns from the fields, or filters the rows, by SQL
// expressions. A Plan for a Target then also writes, as text, the fields that those name: see [Plan.Shaping].
func (o Options) WithShaping(compute map[string]string, filter *string) Options {
	o.set.Shaping = &options.Shaping{Compute: compute, Filter: filter}
	return o
}

// DropsTail reports whether an unfinished last record is left out.
func (o Options) DropsTail() bool { return o.set.DropsTail() }

// OptionSpec describes a read option, for building flags and manuals.
type OptionSpec struct {
	Name, Help string
	// Values lists all that is allowed, if that is a fixed set.
	Values []string
	// Switch is set for a boolean, and Repeats for an option that takes a []string.
	Switch, Repeats bool
	// Commas says that one string may join several values with commas.
	Commas bool
}

// OptionSpecs lists every read option.
func OptionSpecs() (specs []OptionSpec) {
	for _, s := range options.Specs() {
		specs = append(specs, OptionSpec{
			Name: s.Name, Help: s.Help, Values: s.Values,
			Switch: s.Kind == options.Switch, Repeats: s.Kind >= options.List, Commas: s.Kind == options.NameList,
		})
	}
	return specs
}

// NearestName returns the candidate that name is most likely a slip for, or "" if none is near.
func NearestName(name string, candidates []string) string { return names.Nearest(name, candidates) }
