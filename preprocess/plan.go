package preprocess

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/pgchute/pgchute/preprocess/internal/plan"
)

// Target is what is known about the table to fill and the session that fills it.
type Target struct{ facts plan.Target }

// ParseTarget reads the result of the target query of package sql.
func ParseTarget(result []byte) (*Target, error) { return newTarget(plan.ParseTarget(result)) }

// ParseSchema reads a list of columns as in CREATE TABLE, such as "id bigint, at timestamptz".
func ParseSchema(schema string) (*Target, error) { return newTarget(plan.ParseSchema(schema)) }

func newTarget(facts *plan.Target, err error) (*Target, error) {
	if err != nil {
		return nil, err
	}
	return &Target{*facts}, nil
}

func (t *Target) internal() *plan.Target {
	if t == nil {
		return nil
	}
	return &t.facts
}

// Selection says which of the files that a Plan's sources name it takes, and how.
type Selection struct {
	// Spool, if not empty, is a folder that pipes and the members of compressed tar archives are copied into,
	// so that other processes can read them.
	Spool string
	// Pipes, if not nil, keeps the pipes instead, for this process to read again.
	Pipes *Pipes
	// AllowEmpty lets a source find no file, provided that the directory to look in exists.
	AllowEmpty bool
	// Loaded lists the files to leave out.
	Loaded []Content
	// Required lists columns without which rows cannot be merged. A file that has rows but lacks one has an error.
	Required []string
	// Fields lists those that expressions read. A file that lacks one has an error.
	Fields []string
}

func (s Selection) request(sources []string, o Options, target *Target) plan.Request {
	return plan.Request{
		Sources: sources, Options: o.set, Target: target.internal(),
		Spool: s.Spool, Pipes: s.Pipes.internal(), AllowEmpty: s.AllowEmpty, Loaded: s.Loaded,
		Required: s.Required, Fields: s.Fields,
	}
}

// Content identifies what a file holds, by its size in Bytes and its Checksum. See [Sum].
type Content = plan.Content

// Pipes keeps what is read from stdin and other pipes, so that it can be
// described, planned and emitted more than once. All but the first megabytes go
// to a temporary file. The zero value is ready to use.
type Pipes struct{ kept plan.Pipes }

// Close releases the pipes.
func (k *Pipes) Close() { k.kept.Close() }

func (k *Pipes) internal() *plan.Pipes {
	if k == nil {
		return nil
	}
	return &k.kept
}

// Plan says how each file of a load is read and written. It is not safe for concurrent use: see [Plan.Clone].
type Plan struct{ plan plan.Plan }

// NewPlan inspects the files that sources name: paths, directories, globs, members of archives,
// URLs, or "-" for stdin. With a nil target, fields keep the first file's order.
func NewPlan(sources []string, o Options, target *Target, s Selection) (*Plan, error) {
	p, err := plan.New(s.request(sources, o, target))
	if err != nil {
		return nil, err
	}
	return &Plan{*p}, nil
}

// Clone returns a copy of p for another goroutine. The two share their pipes.
func (p *Plan) Clone() *Plan { return &Plan{*p.plan.Clone()} }

// Close releases the pipes among the files, unless a Pipes keeps them.
func (p *Plan) Close() { p.plan.Close() }

// MarshalJSON implements json.Marshaler.
func (p *Plan) MarshalJSON() ([]byte, error) { return json.Marshal(p.plan) }

// UnmarshalJSON implements json.Unmarshaler. It refuses a Plan of another version.
func (p *Plan) UnmarshalJSON(data []byte) error { return p.plan.Decode(data) }

// Reopen gives a Plan that came from JSON what that does not hold. It calls source, for the one that the Plan was
// made of, only if [Redact] changes that. With a spool, it copies there the members of archives whose copy is gone.
func (p *Plan) Reopen(source func() (string, error), spool string) error {
	return p.plan.Reopen(source, spool)
}

// Notices returns what the user should be told about how the files will be read.
func (p *Plan) Notices() []string { return p.plan.Notices }

// Size returns the number of files, and their bytes on disk.
func (p *Plan) Size() (files int, bytes int64) { return len(p.plan.Files), p.plan.Size() }

// HasSpool reports whether p reads the copy of a pipe in Selection.Spool.
func (p *Plan) HasSpool() bool {
	return slices.ContainsFunc(p.plan.Files, func(f plan.Entry) bool {
		return f.Source.IsSpooled() || f.Source.IsCopied() && !f.Source.IsRepeatable()
	})
}

// LeftOut counts the files that Selection.Loaded kept out of p.
func (p *Plan) LeftOut() int { return p.plan.LeftOut }

// SkippedFile is a file that could not be read or matched: its Path, Bytes, the time it was Modified, and the Error.
type SkippedFile = plan.SkippedFile

// Skipped lists the files that Effect.SkipsFiles kept out of p.
func (p *Plan) Skipped() []SkippedFile { return p.plan.Skipped }

// Find returns the path of the first file that holds one of contents, and the position of that. The path is empty
// if there is none.
func (p *Plan) Find(contents []Content) (path string, position int, err error) {
	return p.plan.Find(contents)
}

// Input is one file of a Plan.
type Input struct {
	Path     string    `json:"path"`
	Bytes    int64     `json:"bytes"`
	Modified time.Time `json:"modified"`
}

// Inputs lists the files in order. Chunks, sums and records name a file by its position here.
func (p *Plan) Inputs() []Input {
	inputs := make([]Input, len(p.plan.Files))
	for i, f := range p.plan.Files {
		inputs[i] = Input{Path: f.Source.Path, Bytes: f.Source.Size, Modified: time.Unix(0, f.Source.ModTime).UTC()}
	}
	return inputs
}

// Run is a series of files that supply the same Columns. First and Last are positions in the Plan.
type Run = plan.Run

// Runs divides the files into the fewest runs. A chunk lies within one and has its columns,
// except under Options.Keyed.
func (p *Plan) Runs() []Run { return p.plan.Runs() }

// Shaping has the expressions of [Options.WithShaping], with the columns as the table spells them.
// TextFields names those columns of the chunks that fill no column of the table, and Named those that
// the expressions may read.
type Shaping = plan.Shaping

// Sample is the Path of one of the files that supply some Columns.
type Sample = plan.Sample

// Shaping returns nil unless p has expressions. They must suit each of the samples.
func (p *Plan) Shaping() (*Shaping, []Sample) { return p.plan.Shaping() }

// ShapingFor is [Plan.Shaping] before any file is read. o must have expressions.
func ShapingFor(o Options, target *Target) (*Shaping, error) {
	return plan.ShapingFor(o.set, target.internal())
}

// Verify fails if any file is no longer the one that was planned. A pipe cannot change.
func (p *Plan) Verify() error { return p.plan.Verify() }

// ZoneWanted names the time zone whose offsets the binary lane could use, or is empty.
// Until SetZone supplies them, timestamps that name no zone take the text lane.
func (p *Plan) ZoneWanted() string { return p.plan.ZoneWanted() }

// SetZone takes the result of the zone query of package sql, run in the zone
// that ZoneWanted names. Asking the server means that its zone data and ours cannot differ.
func (p *Plan) SetZone(result []byte) error { return p.plan.SetZone(result) }
