package client

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/pgchute/pgchute/cmd/internal/policy"
)

// A dry run is a load into a temporary copy of the table, over one connection that never commits.
// Its twin in the SQL helpers is sql/load/check.sql.

const trialName = "_pgchute_trial"

// trial is the copy. Its methods accept nil, and then change nothing.
type trial struct {
	realName string // as the user gave it
	names    *regexp.Regexp
}

// becomeDryRun changes a request whose own arguments have been checked.
func (r *Request) becomeDryRun() (err error) {
	r.updates = r.policy.Updates
	r.Workers = new(1)
	r.Arguments = r.Arguments.ForDryRun()
	r.policy, err = policy.Decide(r.Arguments, r.Workers, policy.AsFlag)
	if err == nil {
		r.Options, err = r.policy.Reading(r.Options)
	}
	return err
}

// createTrial creates the copy, and makes it the table of the attempt.
func (a *attempt) createTrial(ctx context.Context) error {
	first := a.workers[0]
	var exists bool
	const find = "SELECT pg_catalog.to_regclass($1) IS NOT NULL"
	if err := first.conn.QueryRow(ctx, find, a.Table).Scan(&exists); err != nil {
		return err
	}
	create := a.copyTable
	if a.Create && !exists {
		create = a.inferTable
	}
	if err := create(ctx); err != nil {
		return err
	}
	// The server adds a number to the name of a partition's copy, and may put the schema in front.
	a.trial = &trial{realName: a.Table, names: regexp.MustCompile(`(pg_temp\w*\.)?` + trialName + `(_\d+)?`)}
	a.Table = "pg_temp." + trialName
	return nil
}

func (a *attempt) copyTable(ctx context.Context) error {
	first := a.workers[0]
	t, err := lockTable(ctx, first.conn, a.Table, "ACCESS SHARE")
	if err != nil {
		return err
	}
	if err := first.needMergeRoutines(ctx); err != nil {
		return err
	}
	const create = "SELECT pg_temp._create_trial($1::text::regclass, 'pg_temp', $2, '', $3)"
	return first.exec(ctx, create, t.name, trialName, t.searchPath)
}

func (a *attempt) inferTable(ctx context.Context) error {
	first := a.workers[0]
	description, err := describeFiles(ctx, &a.Request, a.pipes)
	if err != nil {
		return err
	}
	if err := first.needMergeRoutines(ctx); err != nil {
		return err
	}
	definition, err := createDescribed(ctx, first.conn, "pg_temp."+trialName, &a.Request, description)
	if err == nil {
		a.Notify(fmt.Sprintf("would create table %s (%s)", a.Table, definition))
	}
	return err
}

// excuseUnsupplied lets the copy hold NULL where some file has no field, since an update would not need one.
func (a *attempt) excuseUnsupplied(ctx context.Context) error {
	runs := a.plan.Runs()
	supplied := map[string]int{}
	for _, run := range runs {
		for _, column := range run.Columns {
			supplied[column]++
		}
	}
	const query = `
		SELECT pg_catalog.array_agg(attname::text) FROM pg_catalog.pg_attribute
		WHERE attrelid = $1 AND attnum > 0 AND attnotnull AND attidentity = ''`
	var required []string
	err := a.workers[0].conn.QueryRow(ctx, query, a.table.oid).Scan(&required)
	for _, column := range required {
		if err == nil && supplied[column] < len(runs) {
			err = a.workers[0].exec(ctx, fmt.Sprintf("ALTER TABLE %s ALTER %s DROP NOT NULL", a.Table, quoted(column)))
		}
	}
	return err
}

// realText puts the name of the real table in a message.
func (t *trial) realText(message string) string {
	if t == nil {
		return message
	}
	return t.names.ReplaceAllLiteralString(message, t.realName)
}

func (t *trial) withRealName(err error) error {
	if t == nil || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	e := *fromServer(err)
	e.Message = t.realText(e.Message)
	return &e
}
