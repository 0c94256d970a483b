package client

import (
	"context"

	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
)

// addColumns gives the table the columns that it lacks for the files, in the first worker's transaction.
// Its twin in the SQL helpers is sql/load/columns.sql.
func (a *attempt) addColumns(ctx context.Context) error {
	first := a.workers[0]
	// The rollback releases the lock. Two loads that kept it would deadlock at their ALTER TABLE.
	if err := first.exec(ctx, "SAVEPOINT facts"); err != nil {
		return err
	}
	t, err := lockTable(ctx, first.conn, a.Table, "ACCESS SHARE")
	if err != nil {
		return err
	}
	if err := first.exec(ctx, "ROLLBACK TO facts; RELEASE facts"); err != nil {
		return err
	}
	selection, err := a.selection(ctx, t)
	if err != nil {
		return err
	}
	lacking, err := interruptible(ctx, func() (*preprocess.Description, error) {
		return preprocess.LackingColumns(a.Sources, a.Options, t.target, selection)
	})
	if err != nil || lacking.Columns == nil {
		return err
	}
	if err := first.needMergeRoutines(ctx); err != nil {
		return err
	}
	var notices []string
	const add = "SELECT pg_temp._add_columns($1, $2, $3)"
	columns := preprocess.Storable(asJSON(lacking.Columns), t.encoding)
	if err := first.conn.QueryRow(ctx, add, t.name, columns, t.searchPath).Scan(&notices); err != nil {
		return err
	}
	for _, notice := range append(lacking.Notices, notices...) {
		if !a.again {
			a.Notify(a.trial.realText(notice))
		}
	}
	a.policy.SerialReason = policy.AddsColumnsReason
	return nil
}
