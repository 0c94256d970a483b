package client

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

// This file calls the routines of sql/replace, for mode replace and for rebuild. twin.go adds the workers' part.

// refresh is type _refresh of sql/schema/replace_types.sql, which explains the fields.
type refresh struct {
	Twin      string            `json:"twin"`
	Path      string            `json:"search_path"`
	RealNames map[string]string `json:"real_names"`
	Before    []json.RawMessage `json:"before"`
	Indexes   []json.RawMessage `json:"indexes"`
	After     []json.RawMessage `json:"after"`

	whole string // as the server has sent it
	real  table  // the target, while the twin stands in for it
}

const refreshArgument = "pg_catalog.jsonb_populate_record(NULL::pg_temp._pgchute_refresh, $1)"

// isBrokenKey reports whether a step has failed on a loaded row, while it built an index or validated a key.
func isBrokenKey(err error) bool { return err != nil && fromServer(err).Code == "PC010" }

// putKeysFirst readies r for another attempt, which finds the rows that have made a step fail.
func (r *Request) putKeysFirst(failure error) (err error) {
	why := fromServer(failure).Message
	r.Notify("starting over with the indexes and keys in place, to find the rows at fault (" + why + ")")
	if !r.policy.AllowsRejects() {
		r.Rejects = os.DevNull // the first bad row becomes the error
	}
	r.Arguments.KeysFirst = true
	r.policy, err = policy.Decide(r.Arguments, r.Workers, policy.AsFlag)
	return err
}

// createRoutines gives w's session the routines of sql/replace, unless it has them. It must come before prepareMerge.
func (w *worker) createRoutines(ctx context.Context) error {
	if w.hasRoutines {
		return nil
	}
	w.hasRoutines = true
	return w.exec(ctx, sql.MergeScript()+sql.ReplaceScript())
}

// prepareRefresh must come before the lock on the table, which would be in the way of another load's swap.
func (w *worker) prepareRefresh(ctx context.Context) error {
	if err := w.createRoutines(ctx); err != nil || !w.policy.Replaces {
		return err
	}
	const statement = `
		SELECT pg_temp._take_turn_to_replace(target) FROM pg_catalog.to_regclass($1) AS target
		WHERE target IS NOT NULL`
	return w.exec(ctx, statement, w.Table)
}

// beginRefresh creates the twin, or drops the indexes and keys. From then on a.table is what the rows go to.
func (a *attempt) beginRefresh(ctx context.Context) error {
	first := a.workers[0]
	if a.lead != nil {
		first = a.lead
	}
	query := "SELECT pg_catalog.to_jsonb(pg_temp._begin_rebuild($1::text::regclass, $2, $3))::text"
	args := []any{a.table.name, a.Arguments.KeysFirst, a.table.searchPath}
	if a.policy.Replaces {
		query = "SELECT pg_catalog.to_jsonb(pg_temp._plan_replace($1::text::regclass, $4, $2, $3))::text"
		args = append(args, a.unsignedID())
	}
	r := &refresh{real: a.table}
	if err := first.conn.QueryRow(ctx, query, args...).Scan(&r.whole); err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(r.whole), r); err != nil {
		return err
	}
	a.refresh = r
	if err := a.runSteps(ctx, a.workers[:1], r.Before); err != nil || !a.policy.Replaces {
		return err
	}
	return a.turnToTwin(ctx)
}

// finishRefresh does all that follows the last row. Afterwards one transaction is left, whose commit ends the load.
func (a *attempt) finishRefresh(ctx context.Context) error {
	query := "SELECT pg_temp._finish_refresh(" + refreshArgument + ")"
	if a.lead != nil {
		if err := a.finishTwin(ctx); err != nil {
			return err
		}
		query = "SELECT NULL::text FROM pg_temp._swap(" + refreshArgument + ")"
	}
	var warning *string
	if err := a.workers[0].conn.QueryRow(ctx, query, a.refresh.whole).Scan(&warning); err != nil {
		return err
	}
	if warning != nil {
		a.Notify(*warning)
	}
	a.refresh.real.oid = a.table.oid
	a.table = a.refresh.real
	return nil
}

// withRealNames returns err with the real names in place of the twin's. r may be nil.
func (r *refresh) withRealNames(err error) error {
	if _, again := errors.AsType[restart](err); again || err == nil || r == nil {
		return err
	}
	var pairs []string
	for onTwin, name := range r.RealNames {
		pairs = append(pairs, onTwin, name)
	}
	names := strings.NewReplacer(pairs...)
	e := *fromServer(err)
	e.Message = names.Replace(e.Message)
	e.Detail = names.Replace(e.Detail)
	e.Hint = names.Replace(e.Hint)
	return &e
}

// hasPipe reports whether a source is something that can be read only once.
func hasPipe(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return path == "-" || err == nil && !info.Mode().IsRegular() && !info.IsDir()
	})
}

// isOnTheWeb reports whether a source is a URL that may turn out to be like a pipe.
func isOnTheWeb(source string) bool {
	return preprocess.IsURL(source) && strings.HasPrefix(strings.ToLower(source), "http")
}

// advise tells the user of a large load about a faster way, if there is one.
func (a *attempt) advise(ctx context.Context) error {
	advice := a.policy.Advice
	if advice == nil || a.total.Loaded < advice.Rows {
		return nil
	}
	var notice *string
	query := "SELECT (" + sql.AdviceQuery() + ")"
	err := a.workers[0].conn.QueryRow(ctx, query, a.table.name, asJSON(advice), a.total.Loaded).Scan(&notice)
	if notice != nil {
		a.Notify(*notice)
	}
	return err
}
