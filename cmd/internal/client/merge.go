package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/cmd/internal/aside"
	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

// keepRejects is what sql.MergeScript leaves to its user. A table rolls back with a failed try.
const keepRejects = `
	CREATE TEMP TABLE _pgchute_rejects (ordinal bigint, file integer, line bigint, raw bytea, error jsonb) ON COMMIT DROP;
	CREATE OR REPLACE FUNCTION pg_temp._reject(job jsonb, ordinal bigint, file integer, line bigint, raw bytea, error jsonb) RETURNS void
	LANGUAGE sql AS 'INSERT INTO pg_temp._pgchute_rejects VALUES (ordinal, file, line, raw, error)'`

// job is that of sql.MergeScript.
func (w *worker) job(room *int64) map[string]any {
	job := map[string]any{"target": w.table.name, "mode": w.Mode, "search_path": w.table.searchPath, "tolerant": w.tolerant(), "room": room}
	if w.key != nil {
		job["key"] = w.key
	}
	return job
}

func asJSON(value any) string {
	text, _ := json.Marshal(value) // only plain values come here
	return string(text)
}

// prepareMerge creates the temporary functions. In a keyed mode, which has one worker, it also finds the key.
func (w *worker) prepareMerge(ctx context.Context) error {
	err := w.exec(ctx, sql.MergeScript()+keepRejects)
	if err == nil {
		err = w.exec(ctx, "SELECT pg_temp._check_mergeable($1::text::regclass)", w.table.name)
	}
	if err != nil || !w.keyed() {
		return err
	}
	return w.conn.QueryRow(ctx, "SELECT pg_temp._find_key($1::text::regclass, $2::text[])", w.table.name, w.Key).Scan(&w.key)
}

// findStage takes the stage of the task's run, or else an empty one for its columns.
func (p *pour) findStage(ctx context.Context) error {
	use := asJSON(p.columns)
	if p.keyed() {
		use = fmt.Sprint(slices.IndexFunc(p.own.Runs(), func(r preprocess.Run) bool { return p.task.chunk.File <= r.Last }))
	}
	if p.stage = p.stages[use]; p.stage != "" {
		return nil
	}
	p.stage = fmt.Sprintf("_pgchute_stage_%d", len(p.stages))
	p.stages[use] = p.stage
	return p.exec(ctx, "SELECT pg_temp._make_stage($1, $2, $3)", asJSON(p.job(nil)), "pg_temp."+p.stage, asJSON(p.columns))
}

// call runs one of the functions that take and return a tally.
func (w *worker) call(ctx context.Context, t *tally, function string, args ...any) error {
	marks := make([]string, len(args)+1)
	for i := range marks {
		marks[i] = fmt.Sprintf("$%d", i+1)
	}
	return w.conn.QueryRow(ctx, fmt.Sprintf("SELECT pg_temp.%s(%s)", function, strings.Join(marks, ", ")), append(args, asJSON(t))...).Scan(t)
}

func (p *pour) judge(ctx context.Context, page []byte) error {
	if p.full() {
		return nil
	}
	return p.call(ctx, &p.task.tally, "_judge", asJSON(p.job(p.task.room)), "pg_temp."+p.stage, asJSON(p.columns), preprocess.Storable(string(page), p.table.encoding))
}

// mergeRuns ends a keyed load.
func (w *worker) mergeRuns(ctx context.Context, room *int64) (t tally, err error) {
	inputs := w.plan.Inputs()
	for i, run := range w.plan.Runs() {
		job, paths := w.job(room), map[int]string{}
		for file := run.First; file <= run.Last; file++ {
			paths[file] = inputs[file].Path
		}
		if job["paths"] = paths; err == nil {
			err = w.call(ctx, &t, "_merge", asJSON(job), "pg_temp."+w.stages[fmt.Sprint(i)], asJSON(run.Columns))
		}
	}
	return t, err
}

// tolerantly loads the chunk with the least care that gets past its bad rows, as pgchute._pour_tolerantly does.
func (p *pour) tolerantly(ctx context.Context) error {
	least := aside.Direct
	if p.keyed() {
		least = aside.Staged
	}
	if err := p.findStage(ctx); err != nil {
		return err
	}
	for care := max(p.task.care, least); ; care++ {
		if err := p.exec(ctx, "SAVEPOINT chunk"); err != nil {
			return err
		}
		refused, err := p.try(ctx, care)
		if err != nil && (care == aside.Judged || !isBadRow(err)) {
			return err
		}
		if err == nil {
			// The next chunk is probably like this one.
			if p.task.care = least; care == aside.Judged && p.task.tally.Unforeseen {
				p.task.care = aside.Judged
			} else if care > aside.Direct && refused {
				p.task.care = aside.Staged
			}
			return p.keep(ctx, care)
		}
		if err := p.exec(ctx, "ROLLBACK TO chunk; RELEASE chunk"); err != nil {
			return err
		}
	}
}

// try also reports whether the merge refused a row.
func (p *pour) try(ctx context.Context, care aside.Care) (refused bool, err error) {
	t := &p.task.tally
	if err := p.lanes(ctx, care); err != nil || p.keyed() || care == aside.Direct && !t.Staged {
		return false, err
	}
	unmerged := t.Rejected
	err = p.call(ctx, t, "_merge", asJSON(p.job(p.task.room)), "pg_temp."+p.stage, asJSON(p.columns))
	if err == nil && care == aside.Direct && t.Clashed {
		// Of two rows with one key the first must stay, but a row that was set aside has come late.
		err = &preprocess.Error{Code: "23505"}
	}
	return t.Rejected > unmerged, err
}

// keep ends a try that has succeeded.
func (p *pour) keep(ctx context.Context, care aside.Care) error {
	err := p.exec(ctx, "RELEASE chunk")
	if err != nil || p.keyed() {
		return err
	}
	if care > aside.Direct || p.task.tally.Staged {
		err = p.exec(ctx, "TRUNCATE pg_temp."+p.stage)
	}
	if err != nil || p.task.tally.Rejected == 0 {
		return err
	}
	return p.takeRejects(ctx, func(r reject) error {
		p.task.rejects = append(p.task.rejects, r)
		return nil
	})
}

func isBadRow(err error) bool {
	code := fromServer(err).Code
	_, isFatal := errors.AsType[fatal](err)
	return !isFatal && (strings.HasPrefix(code, "22") || strings.HasPrefix(code, "23") || code == "P0001")
}

// takeRejects moves the rejects out of the server, in the order of the input.
func (w *worker) takeRejects(ctx context.Context, take func(reject) error) error {
	rows, err := w.conn.Query(ctx, "SELECT file, line, raw, error - '{file, line}'::text[] FROM pg_temp._pgchute_rejects ORDER BY ordinal")
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var r reject
		if err := rows.Scan(&r.file, &r.line, &r.raw, &r.why); err != nil {
			return err
		}
		if err := take(r); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return w.exec(ctx, "TRUNCATE pg_temp._pgchute_rejects")
}
