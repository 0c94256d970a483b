package client

import (
	"context"
	"time"

	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/sql"
)

const watchInterval = 100 * time.Millisecond

// restart is the error of workers that have given up, and leave the load to one connection.
type restart string

func (r restart) Error() string { return string(r) }

// watch looks for waits that can never end, until over is closed. It returns why the load must give way.
func (a *attempt) watch(ctx context.Context, over <-chan struct{}) error {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	var seenRows int64
	var seenStarved string
	moved := time.Now()
	for {
		select {
		case <-over:
			return nil
		case <-ticker.C:
		}
		cycle, err := a.findCycle(ctx)
		if err != nil {
			return err
		}
		rows, _, _ := a.Meter.Read()
		if rows != seenRows || a.busy.Load() == 0 {
			seenRows = rows
			seenStarved = ""
			moved = time.Now()
		}
		seen := policy.Waits{Cycle: cycle}
		if time.Since(moved).Seconds() > a.policy.StallSeconds {
			moved = time.Now()
			seen.Stalled = a.table.hasForeign
			starved, err := a.starvedWorkers(ctx)
			if err != nil {
				return err
			}
			seen.Starved = starved != "" && starved == seenStarved
			seenStarved = starved
		}
		if err := a.verdict(seen); err != nil {
			return err
		}
	}
}

// verdict returns a restart, an error that fails the load, or nil if it may go on.
func (a *attempt) verdict(seen policy.Waits) error {
	seen.Load = a.unsignedID()
	seen.HasChunks = a.table.engine.HasChunks
	v := policy.Watch(seen)
	switch {
	case v.Restart != "":
		return restart(v.Restart)
	case v.Error != nil:
		return v.Error
	}
	return nil
}

// unsignedID is the load's id as pg_locks shows it.
func (a *attempt) unsignedID() int64 { return int64(uint32(a.id)) }

// findCycle returns the least row of sql.CyclesQuery, or nil.
func (a *attempt) findCycle(ctx context.Context) (other *int64, err error) {
	a.watcherInUse.Lock()
	defer a.watcherInUse.Unlock()
	onNodes, err := a.nodeWaits(ctx)
	if err != nil {
		return nil, err
	}
	// This costs far less than following the waits.
	const anyWait = "SELECT EXISTS (SELECT FROM pg_catalog.pg_locks WHERE NOT granted AND locktype <> 'extend')"
	var waits bool
	err = a.watcher.conn.QueryRow(ctx, anyWait).Scan(&waits)
	if err != nil || !waits && onNodes == nil {
		return nil, err
	}
	least := "SELECT min(youngest) FROM (" + sql.CyclesQuery() + ") AS cycles"
	err = a.watcher.conn.QueryRow(ctx, least, sql.LockClass, a.unsignedID(), onNodes).Scan(&other)
	return other, err
}
