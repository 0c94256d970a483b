package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgchute/pgchute/preprocess"
)

// This file has the life of stages. Its twin in the SQL helpers is sql/load/stages.sql.
//
// A stage is a temporary table, unless several workers of a keyed load fill it. Then it is an unlogged table
// beside the target, which is committed before they begin and dropped once the load has ended.

const stagePrefix = "_pgchute_stage_"

type stage struct {
	schema, bare string // schema is quoted
	// packed says that COPY cannot fill it: see sql/merge/stage.sql.
	packed bool
}

func (s *stage) name() string { return s.schema + "." + s.bare }

func (a *attempt) usesStages() bool { return a.policy.Keyed || a.policy.Tolerant || a.policy.Shapes }

// copiesToKeyedStage reports whether chunks go straight to the one stage of a keyed load.
func (a *attempt) copiesToKeyedStage() bool { return a.policy.Keyed && !a.policy.Shapes }

// stageFor returns the stage into which a chunk with some columns is copied. It may not exist yet.
func (w *worker) stageFor(columns []string) *stage {
	if w.copiesToKeyedStage() {
		return w.keyedStage()
	}
	return w.ownStage(asJSON(columns))
}

func (w *worker) keyedStage() *stage {
	if w.sharedStage != nil {
		return w.sharedStage
	}
	return w.ownStage("keyed")
}

func (w *worker) ownStage(list string) *stage {
	if w.stages[list] == nil {
		w.stages[list] = &stage{schema: "pg_temp", bare: fmt.Sprint(stagePrefix, len(w.stages))}
	}
	return w.stages[list]
}

// keyedColumns are those of every chunk of a keyed load.
func (a *attempt) keyedColumns() []string { return a.plan.Columns(preprocess.Chunk{}) }

const isPacked = "SELECT pg_temp._packed_table($1::text::regclass) IS NOT NULL"

// openStage creates a chunk's stage, and the table of rejects, unless they exist. A clean append needs neither.
func (w *worker) openStage(ctx context.Context, columns []string) error {
	if w.copiesToKeyedStage() {
		return nil
	}
	if err := w.exec(ctx, createRejects); err != nil {
		return err
	}
	s := w.stageFor(columns)
	const create = "SELECT pg_temp._create_chunk_stage(" + rulesArgument + ", '', $2, $3::text[]) " +
		"WHERE pg_catalog.to_regclass($2) IS NULL"
	if err := w.exec(ctx, create, asJSON(w.rules(nil)), s.name(), columns); err != nil {
		return err
	}
	return w.conn.QueryRow(ctx, isPacked, s.name()).Scan(&s.packed)
}

// openKeyedStage creates the stage of a keyed load that has only this worker.
func (w *worker) openKeyedStage(ctx context.Context) error {
	s := w.keyedStage()
	const create = "SELECT pg_temp._create_keyed_stage(" + rulesArgument + ", '', $3, $4::text[], " + runsArgument + ")"
	if err := w.exec(ctx, create, asJSON(w.rules(nil)), asJSON(w.runs), s.name(), w.keyedColumns()); err != nil {
		return err
	}
	return w.conn.QueryRow(ctx, isPacked, s.name()).Scan(&s.packed)
}

// dropStages leaves no temporary table in a pooled connection.
func (w *worker) dropStages(ctx context.Context) error {
	if !w.usesStages() {
		return nil
	}
	const find = `
		SELECT pg_catalog.string_agg(oid::pg_catalog.regclass::text, ', ') FROM pg_catalog.pg_class
		WHERE relnamespace = pg_catalog.pg_my_temp_schema() AND relkind = 'r' AND relname ^@ $1`
	var tables *string
	if err := w.conn.QueryRow(ctx, find, stagePrefix).Scan(&tables); err != nil || tables == nil {
		return err
	}
	return w.exec(ctx, "DROP TABLE "+*tables)
}

// commitWithRoutines gives w the routines of sql/merge, runs do, and commits. w must have nothing else to commit.
func (w *worker) commitWithRoutines(ctx context.Context, do func() error) error {
	// No watchdog runs meanwhile, hence the timeout.
	if err := w.exec(ctx, "SET LOCAL lock_timeout = '5s'"); err != nil {
		return err
	}
	if err := w.needMergeRoutines(ctx); err != nil {
		return err
	}
	if err := do(); err != nil {
		return err
	}
	return w.commitAndBegin(ctx)
}

// findStageSchema prefers the target's schema to those on the search_path, unless $2 says that the table is on nodes.
// Its schema may then be distributed.
const findStageSchema = `
	SELECT pg_catalog.quote_ident(nspname)
	FROM pg_catalog.pg_namespace n, pg_catalog.pg_class c
	WHERE c.oid = $1 AND (n.oid = relnamespace OR nspname = ANY (pg_catalog.current_schemas(false)))
		AND pg_catalog.has_schema_privilege(n.oid, 'CREATE') AND NOT nspname ^@ 'pg_'
	ORDER BY (n.oid = relnamespace) = $2,
		pg_catalog.array_position(pg_catalog.current_schemas(false), nspname)
	LIMIT 1`

// createSharedStage has the watchdog's connection commit the stage of a keyed load with several workers.
func (a *attempt) createSharedStage(ctx context.Context) error {
	w := a.watcher
	return w.commitWithRoutines(ctx, func() error {
		s := &stage{bare: fmt.Sprint(stagePrefix, a.unsignedID())}
		err := w.conn.QueryRow(ctx, findStageSchema, a.table.oid, a.table.engine.OnNodes).Scan(&s.schema)
		if errors.Is(err, pgx.ErrNoRows) {
			return errors.New("this role may create a table neither beside the target nor on its search_path")
		} else if err != nil {
			return err
		}
		const create = "SELECT pg_temp._create_shared_stage(" +
			rulesArgument + ", $3, $4::text[], " + runsArgument + ")"
		err = w.exec(ctx, create, asJSON(a.rules(nil)), asJSON(a.runs), s.name(), a.keyedColumns())
		if err != nil {
			return err
		}
		a.sharedStage = s
		a.ownSharedStage = s
		return w.conn.QueryRow(ctx, isPacked, s.name()).Scan(&s.packed)
	})
}

// openSharedStage falls back to one worker if it cannot create the stage.
func (a *attempt) openSharedStage(ctx context.Context) error {
	err := a.createSharedStage(ctx)
	if err == nil || ctx.Err() != nil {
		return err
	}
	a.Notify("loading over one connection, because several need a stage to share: " + fromServer(err).Message)
	a.sharedStage = nil
	a.dismissOthers(ctx)
	return nil
}

// gatherStaged commits what the other workers have staged, for the first to merge. Only that one goes on.
func (a *attempt) gatherStaged(ctx context.Context) error {
	for _, w := range a.workers[1:] {
		if err := w.dropStages(ctx); err != nil {
			return err
		}
		if err := w.handOverRejects(ctx); err != nil {
			return err
		}
		if err := w.dropRoutines(ctx); err != nil {
			return err
		}
		if err := w.commitTransaction(ctx); err != nil {
			return err
		}
		// Behind a pooler, a further statement would wait for another session.
		w.close(ctx)
		// The first worker's commit now decides about these chunks too.
		a.workers[0].loaded = append(a.workers[0].loaded, w.loaded...)
	}
	a.dismissOthers(ctx)
	return nil
}

// handOverRejects moves the rejects of a keyed load's worker to the first one, which puts them all in order.
func (w *worker) handOverRejects(ctx context.Context) error {
	if !w.policy.Tolerant {
		return nil
	}
	var rejects scratch
	defer rejects.close()
	const moveOut = "COPY (DELETE FROM pg_temp._pgchute_rejects RETURNING *) TO STDOUT (FORMAT binary)"
	if _, err := w.conn.PgConn().CopyTo(ctx, &rejects, moveOut); err != nil {
		return err
	}
	const moveIn = "COPY pg_temp._pgchute_rejects FROM STDIN (FORMAT binary)"
	_, err := w.workers[0].conn.PgConn().CopyFrom(ctx, rejects.reader(), moveIn)
	return err
}
