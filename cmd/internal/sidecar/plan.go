package sidecar

import (
	"encoding/json"
	"runtime"
	"time"

	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
)

type planRequest struct {
	reading
	call
	Target          json.RawMessage      `json:"target"`
	FreeConnections int                  `json:"free_connections"`
	Loaded          []preprocess.Content `json:"loaded"`
	Required        []string             `json:"required"`
	Fields          []string             `json:"fields"`
	Refused         []refusedFile        `json:"refused"`
	// Label is handed back to whoever asks for progress.
	Label json.RawMessage `json:"label"`
	// Stored, if set, is the plan of an earlier call, of which the chunks in Ledger are in the table.
	Stored []byte        `json:"stored"`
	Ledger []ledgerEntry `json:"ledger"`
	// Kept, if set, describes the rejects that the step keep has left in the folder. They take the place of Source.
	Kept *keptRejects `json:"kept"`
}

// refusedFile is content that fails the plan, with this message and hint, if one of its files has it.
type refusedFile struct {
	preprocess.Content
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

// ledgerEntry is a row of the ledger. The table keeps Chunk and Sums, so later releases must read them.
type ledgerEntry struct {
	Number int              `json:"number"`
	Chunk  preprocess.Chunk `json:"chunk"`
	Sums   []share          `json:"sums"`
	Rows   int64            `json:"rows"`
}

// planAnswer is type pgchute._plan_answer, which explains the fields.
type planAnswer struct {
	Policy       policy.Policy `json:"policy"`
	Files        int           `json:"files"`
	FilesSkipped int           `json:"files_skipped"`
	Bytes        int64         `json:"bytes"`
	HasPipe      bool          `json:"has_pipe"`
	Workers      int           `json:"workers"`
	SerialReason string        `json:"serial_reason,omitempty"`
	IsSmall      bool          `json:"is_small"`
	UseWorkers   bool          `json:"use_workers"`
	InspectTable bool          `json:"inspect_table"`
	Plan         []byte        `json:"plan,omitempty"`
	Runs         []fileRun     `json:"runs,omitempty"`
	Queue        queue         `json:"queue"`
	ZoneWanted   string        `json:"zone_wanted,omitempty"`
	Notices      []string      `json:"notices,omitempty"`
	Warnings     []string      `json:"warnings,omitempty"`
	FileErrors   []fileError   `json:"file_errors,omitempty"`

	Shaping *preprocess.Shaping `json:"shaping,omitempty"`
	Samples []preprocess.Sample `json:"samples,omitempty"`
}

// fileRun is type pgchute._file_run.
type fileRun struct {
	preprocess.Run
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

// inspectionBytes is the size below which looking the table over, only to give a better
// reason for loading in one session, would take about as long as the load.
const inspectionBytes = 1_000_000

// plan leaves a plan in the folder, and answers with the workers and their first tasks.
func plan(dir folder, argument string) (*planAnswer, error) {
	var r planRequest
	if err := readRequest(dir, argument, &r); err != nil {
		return nil, err
	}
	decided, err := r.policy()
	if err != nil {
		return nil, err
	}
	options, given, err := r.parse()
	if err != nil {
		return nil, err
	}
	if options, err = decided.Reading(options); err != nil {
		return nil, err
	}
	if err := dir.renew(); err != nil {
		return nil, err
	}
	p, err := r.open(dir, options, decided.Keyed)
	if err != nil {
		return nil, OnServer(err)
	}
	defer p.Close()
	if err := r.checkRefused(p); err != nil {
		return nil, OnServer(err)
	}

	a := &planAnswer{Policy: decided, FilesSkipped: p.LeftOut(), Notices: p.Notices(), ZoneWanted: p.ZoneWanted()}
	a.Files, a.Bytes = p.Size()
	a.FileErrors = fileErrorsOf(p)
	a.FilesSkipped += len(a.FileErrors)
	a.Warnings = policy.SkipWarnings(p.Skipped())
	a.HasPipe = p.HasSpool()
	a.Shaping, a.Samples = p.Shaping()
	fixedChunks := given["chunk_size"] != nil
	a.chooseWorkers(&r, p.Work(), fixedChunks)
	if err := a.cutFirstTasks(&r, p); err != nil {
		return nil, err
	}
	a.InspectTable = a.UseWorkers || a.Bytes > inspectionBytes || fixedChunks
	return a, a.save(dir, &r, p)
}

// open makes a plan, or reopens the stored one without the chunks that are in the table.
func (r *planRequest) open(dir folder, options preprocess.Options, keyed bool) (*preprocess.Plan, error) {
	if r.Stored == nil {
		target, err := preprocess.ParseTarget(r.Target)
		if err != nil {
			return nil, err
		}
		if r.Kept != nil {
			return r.Kept.plan(dir, options, target)
		}
		sources, err := r.sources(dir)
		if err != nil {
			return nil, err
		}
		selection := r.selection()
		selection.Spool = string(dir)
		return preprocess.NewPlan(sources, options, target, selection)
	}
	p := &preprocess.Plan{}
	if err := json.Unmarshal(r.Stored, p); err != nil {
		return nil, err
	}
	// A plan of release 0.1.0 does not say that it is keyed.
	if keyed {
		if err := json.Unmarshal([]byte(`{"options": {"keyed": true}}`), p); err != nil {
			return nil, err
		}
	}
	var loaded []preprocess.Chunk
	for _, entry := range r.Ledger {
		loaded = append(loaded, entry.Chunk)
	}
	p.Exclude(loaded)
	// With nothing left to read, it does not matter what has become of the files.
	if p.Done(preprocess.Cursor{}) {
		return p, nil
	}
	if err := p.Reopen(dir.secretSource, string(dir)); err != nil {
		return nil, err
	}
	return p, p.Verify()
}

func (r *planRequest) selection() preprocess.Selection {
	return preprocess.Selection{
		AllowEmpty: r.Arguments.AllowEmpty, Loaded: r.Loaded, Required: r.Required, Fields: r.Fields,
	}
}

// checkRefused reads only the files that have the size of a refused one.
func (r *planRequest) checkRefused(p *preprocess.Plan) error {
	if len(r.Refused) == 0 || p.Done(preprocess.Cursor{}) {
		return nil
	}
	var contents []preprocess.Content
	for _, refused := range r.Refused {
		contents = append(contents, refused.Content)
	}
	path, position, err := p.Find(contents)
	if err != nil || path == "" {
		return err
	}
	refused := r.Refused[position]
	return &preprocess.Error{Code: "55000", Message: refused.Message, Hint: refused.Hint, File: path}
}

func (a *planAnswer) chooseWorkers(r *planRequest, work int64, fixedChunks bool) {
	situation := policy.Situation{
		Requested:  r.Workers,
		Cores:      runtime.GOMAXPROCS(0),
		Work:       work,
		IgnoreSize: fixedChunks,
	}
	a.Workers, a.SerialReason = policy.Workers(situation)
	a.IsSmall = situation.IsSmall()
	// The control session takes a connection too.
	available := r.FreeConnections - 1
	if a.Workers > 1 && available < 2 {
		a.SerialReason = "too few connections are free; a parallel load needs one for each worker and one more"
	}
	a.Workers = max(min(a.Workers, available), 1)
}

// cutFirstTasks also lowers the number of workers to that of the tasks.
func (a *planAnswer) cutFirstTasks(r *planRequest, p *preprocess.Plan) (err error) {
	at := position{Workers: a.Workers, WithPaths: a.Policy.Tolerant || a.Policy.Keyed || a.Policy.Shapes}
	for _, entry := range r.Ledger {
		at.Number = max(at.Number, entry.Number+1)
	}
	a.Queue, err = (&cutter{plan: p}).fill(at)
	if err != nil {
		return err
	}
	at.CommitsChunks = a.Policy.NonAtomic
	if p.NewFeeder(at.Workers, at.CommitsChunks) != nil {
		a.Queue.Feed = &at
	}
	tasks, more := len(a.Queue.Tasks), a.Queue.Next != nil || a.Queue.Feed != nil
	if !more && tasks < a.Workers {
		a.Workers = max(tasks, 1)
		a.SerialReason = "the input makes a single chunk"
	}
	// Chunks can commit only in a worker, so a non-atomic load takes one even where one session would do.
	commitsChunks := a.Policy.NonAtomic && r.FreeConnections >= 2 && (tasks > 1 || more)
	a.UseWorkers = a.Workers > 1 || commitsChunks
	if a.UseWorkers || tasks == 0 {
		a.SerialReason = ""
	}
	if a.Policy.Keyed && tasks > 0 {
		inputs := p.Inputs()
		for _, run := range p.Runs() {
			first := inputs[run.First]
			a.Runs = append(a.Runs, fileRun{Run: run, Path: first.Path, Bytes: first.Bytes})
		}
	}
	return nil
}

// save leaves the plan for the later steps. A new one that workers load also goes in the answer, for resume.
func (a *planAnswer) save(dir folder, r *planRequest, p *preprocess.Plan) error {
	stored, err := json.Marshal(p)
	if err != nil {
		return err
	}
	if err := dir.savePlan(stored, a.Files); err != nil {
		return err
	}
	if a.UseWorkers && r.Stored == nil {
		a.Plan = stored
	}
	s := summary{Label: r.Label, Started: time.Now(), Bytes: a.Bytes, Idle: len(a.Queue.Tasks) == 0}
	s.Tolerant = a.Policy.Tolerant
	for _, entry := range r.Ledger {
		s.Earlier.add(counts{Rows: entry.Rows, Bytes: p.Weight(entry.Chunk)})
		s.Sums = append(s.Sums, entry.Sums...)
	}
	return dir.save("summary", s)
}
