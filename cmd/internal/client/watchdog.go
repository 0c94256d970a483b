package client

import (
	"context"
	"time"

	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

const (
	watchInterval = 100 * time.Millisecond
	// Waits on a foreign server cannot be seen, so there a standstill this long is taken for one.
	stallLimit = 5 * time.Second
)

// watch looks for waits that can never end, until over is closed. It returns why the load must give way.
func (a *attempt) watch(ctx context.Context, over <-chan struct{}) error {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	var seen int64
	for moved := time.Now(); ; {
		select {
		case <-over:
			return nil
		case <-ticker.C:
		}
		other, err := a.cycle(ctx)
		switch {
		case err != nil:
			return err
		case other == 0:
			return restart("its workers had to wait for each other, as they do over a duplicate key or behind an ALTER TABLE")
		case other > 0 && other < int64(uint32(a.id)):
			return &preprocess.Error{
				Code: "40P01", Message: "deadlock detected",
				Detail: "This load and another wait for each other's rows.", Hint: "Run this load again when the other has ended.",
			}
		}
		if rows, _, _ := a.Meter.Read(); rows != seen || a.busy.Load() == 0 {
			seen, moved = rows, time.Now()
		} else if a.table.hasForeign && time.Since(moved) > stallLimit {
			return restart("its workers stood still on a foreign server, as they do over a duplicate key")
		}
	}
}

// cycle returns the least row of sql.CyclesQuery, or -1.
func (a *attempt) cycle(ctx context.Context) (other int64, err error) {
	var waits bool
	err = a.watcher.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_catalog.pg_locks WHERE NOT granted AND locktype <> 'extend')").Scan(&waits)
	if err != nil || !waits {
		return -1, err
	}
	err = a.watcher.QueryRow(ctx, "SELECT coalesce(min(youngest), -1) FROM ("+sql.CyclesQuery()+") AS cycles", sql.LockClass, int64(uint32(a.id))).Scan(&other)
	return other, err
}
