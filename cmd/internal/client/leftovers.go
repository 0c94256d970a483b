package client

import (
	"context"
	"fmt"

	"github.com/pgchute/pgchute/sql"
)

// This file drops shared stages: a load's own, and those that killed loads have left.

// sharedStages lists those that this role may drop. Each name ends with its load's negative id, as unsigned.
const sharedStages = `
	SELECT pg_catalog.format('%s.%I', relnamespace::pg_catalog.regnamespace, relname) AS name,
		digits::bigint::bit(32)::integer AS load
	FROM pg_catalog.pg_class, pg_catalog.substring(relname, '^` + stagePrefix + `([0-9]{10})(?:_values)?$') AS digits
	WHERE relname LIKE pg_catalog.replace('` + stagePrefix + `%', '_', E'\\_') AND digits IS NOT NULL
		AND relkind = 'r' AND relpersistence = 'u'
		AND pg_catalog.pg_has_role(relowner, 'USAGE') AND pg_catalog.has_schema_privilege(relnamespace, 'USAGE')`

// dropOwnStage waits a while for a running pg_dump before it leaves the stage $1 to a later load.
const dropOwnStage = `
	SELECT pg_temp._drop_shared(
		pg_catalog.array_remove(ARRAY[$1::text, pg_temp._packed_table(stage)::text], NULL),
		pg_catalog.clock_timestamp() + '2 s', NULL)
	FROM pg_catalog.to_regclass($1) AS stage WHERE stage IS NOT NULL`

// dropAbandonedStages knows a running load by its advisory lock. It tries that, as a role may be barred from pg_locks.
const dropAbandonedStages = `
	WITH stages AS MATERIALIZED (` + sharedStages + `)
	SELECT pg_temp._drop_shared(pg_catalog.array_agg(name), pg_catalog.clock_timestamp(), NULL)
	FROM stages WHERE pg_catalog.pg_try_advisory_xact_lock($1, load) HAVING count(*) > 0`

// dropSharedStages runs once the workers have disconnected.
func (a *attempt) dropSharedStages(ctx context.Context) {
	if s := a.ownSharedStage; s != nil {
		if err := a.dropStagesBy(ctx, dropOwnStage, s.name()); err != nil {
			a.Notify(fmt.Sprintf("could not drop the stage %s, which the next keyed load will try again: %s",
				s.name(), fromServer(err).Message))
		}
	}
	if a.sawOtherStages && ctx.Err() == nil {
		if err := a.dropStagesBy(ctx, dropAbandonedStages, sql.LockClass); err != nil {
			a.Notify("could not drop the stage of an earlier load: " + fromServer(err).Message)
		}
	}
}

// dropStagesBy runs a statement over a connection of its own, even after an interrupt.
func (a *attempt) dropStagesBy(ctx context.Context, statement string, argument any) error {
	ctx, stop := linger(ctx, dropGrace)
	defer stop()
	w, err := a.connectFirst(ctx)
	if err != nil {
		return err
	}
	defer w.close(ctx)
	return w.commitWithRoutines(ctx, func() error { return w.exec(ctx, statement, argument) })
}
