package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgchute/pgchute/cmd/internal/deferred"
	"github.com/pgchute/pgchute/cmd/internal/locate"
	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
)

// chunkLoad is a worker's work on one task. Its twin in the SQL helpers is sql/load/chunk.sql.
type chunkLoad struct {
	*worker
	task     *task
	columns  []string
	stage    *stage
	progress func(rows, bytes int64)
}

func (l *chunkLoad) run(ctx context.Context) error {
	if l.usesStages() {
		l.stage = l.stageFor(l.columns)
	}
	if l.policy.Tolerant {
		return l.copyWithRetries(ctx)
	}
	if l.policy.Shapes {
		return l.copyAndShape(ctx)
	}
	return l.copyChunk(ctx, l.policy.FirstLevel)
}

// copyWithRetries loads the chunk at the lowest retry level that gets past its bad rows.
func (l *chunkLoad) copyWithRetries(ctx context.Context) error {
	level := l.task.level
	for {
		rule := l.policy.RetryRules[level]
		if err := l.exec(ctx, "SAVEPOINT chunk"); err != nil {
			return err
		}
		failure := l.try(ctx, rule)
		if failure == nil {
			return l.keep(ctx, level)
		}
		_, isFatal := errors.AsType[emitterError](failure)
		if isFatal || rule.OnBadRow == nil {
			return failure
		}
		if err := l.exec(ctx, "ROLLBACK TO chunk; RELEASE chunk"); err != nil {
			return failure // which is why the connection is lost
		}
		bad, err := l.isBadRow(ctx, fromServer(failure).Code)
		if err != nil || !bad {
			return failure
		}
		level = *rule.OnBadRow
	}
}

// try loads the chunk at one level. If that succeeds, it sets the level for the next chunk.
func (l *chunkLoad) try(ctx context.Context, rule policy.RetryRule) error {
	found := &l.task.findings
	if err := l.copyChunk(ctx, rule.Level); err != nil {
		return err
	}
	rejectedBefore := found.Counters.Rejected
	if l.policy.Shapes {
		if err := l.shape(ctx, rule.Level); err != nil {
			return err
		}
	} else if l.mergesNow(rule.Level) {
		if err := l.merge(ctx, l.rules(l.task.errorBudget), l.stage.name(), l.columns, found); err != nil {
			return err
		}
	}
	if found.Clashed && rule.RepeatOnClash {
		return &preprocess.Error{Code: "23505"}
	}
	l.task.level = l.policy.FirstLevel
	if found.Counters.Rejected > rejectedBefore {
		l.task.level = max(l.task.level, rule.IfRefused)
	}
	if found.Unforeseen {
		l.task.level = max(l.task.level, rule.IfUnforeseen)
	}
	return nil
}

// mergesNow reports whether the chunk has staged rows that it must merge. A keyed load merges once, at its end.
func (l *chunkLoad) mergesNow(level policy.Level) bool {
	return !l.policy.Keyed && (level != policy.Direct || l.task.findings.Staged)
}

// keep ends a try that has succeeded: it empties the stage, and fetches the rejects.
func (l *chunkLoad) keep(ctx context.Context, level policy.Level) error {
	if err := l.exec(ctx, "RELEASE chunk"); err != nil {
		return err
	}
	if l.policy.Shapes || l.mergesNow(level) {
		if err := l.exec(ctx, "TRUNCATE "+l.stage.name()); err != nil {
			return err
		}
	}
	if l.policy.Keyed || l.task.findings.Counters.Rejected == 0 {
		return nil
	}
	return l.takeRejects(ctx, l.task.rejects.add)
}

// copyChunk copies the chunk at one level. It starts as binary COPY,
// and at a value that only the server can convert, the rest follows as text.
func (l *chunkLoad) copyChunk(ctx context.Context, level policy.Level) error {
	t := l.task
	t.findings = findings{}
	t.notices = nil
	if l.policy.Shapes {
		level = max(level, policy.Staged)
	}
	if level != policy.Direct {
		if err := l.openStage(ctx, l.columns); err != nil {
			return err
		}
		if l.stage.packed {
			level = policy.RowByRow
		}
	}
	for rest := &t.chunk; rest != nil && !t.overBudget(); {
		outcome, stored, err := l.copyAndValidate(ctx, *rest, level)
		if err != nil {
			return err
		}
		if level == policy.Direct {
			t.findings.Counters.Loaded += stored
		} else {
			t.findings.Counters.Staged += stored
		}
		t.findings.Counters.Blank += outcome.Skipped
		// A BEFORE trigger may drop rows.
		t.findings.Counters.Skipped += outcome.Skipped + outcome.Rows - stored
		t.notices = append(t.notices, outcome.Notices...)
		t.read = outcome
		rest = outcome.Rest
	}
	return nil
}

// copyAndValidate runs one COPY, and then has the server validate the records that were deferred.
func (l *chunkLoad) copyAndValidate(
	ctx context.Context, c preprocess.Chunk, level policy.Level,
) (outcome preprocess.Outcome, stored int64, err error) {
	t := l.task
	pages := newPages(deferred.Page{Columns: l.columns, Encoding: l.table.encoding, ErrorBudget: t.errorBudget})
	defer pages.close()
	manner := level.Manner(t.number, l.policy.Tolerant, pages.add)
	manner.Progress = l.progress
	outcome, stored, err = l.copyOnce(ctx, c, manner, &pages.Page)
	if err != nil {
		return outcome, 0, err
	}
	if outcome.Aside > 0 && level == policy.Direct {
		if err := l.openStage(ctx, l.columns); err != nil {
			return outcome, 0, err
		}
	}
	if err := pages.sendLarge(ctx, l.worker); err != nil {
		return outcome, 0, err
	}
	rules := l.rules(t.errorBudget)
	rules.Paths = l.paths(c.File, c.Through)
	err = pages.each(func(page []byte) error {
		if t.overBudget() {
			return nil
		}
		return l.validate(ctx, rules, l.stage.name(), l.columns, page, &t.findings)
	})
	return outcome, stored, err
}

// copyOnce runs one COPY, into the target or the stage.
func (l *chunkLoad) copyOnce(
	ctx context.Context, c preprocess.Chunk, manner preprocess.Manner, page *deferred.Page,
) (outcome preprocess.Outcome, stored int64, err error) {
	in, out := io.Pipe()
	emitted := make(chan preprocess.Outcome, 1)
	l.readers.Go(func() {
		outcome := l.ownPlan.Emit(out, c, manner)
		// Past the error budget the COPY ends cleanly, and the load fails once the rejects are recorded.
		if outcome.Error != nil && !page.OverBudget() {
			out.CloseWithError(errBadInput)
		}
		_ = out.Close()
		emitted <- outcome
	})
	// CopyFrom waits for its last read even after an error, and the emitter may be waiting for a pipe.
	forget := context.AfterFunc(ctx, func() { _ = in.Close() })
	defer forget()
	statement, table := l.copyStatement(c, manner.Origin)
	tag, err := l.conn.PgConn().CopyFrom(ctx, in, statement)
	_ = in.Close()
	select {
	case outcome = <-emitted:
	case <-ctx.Done():
		return outcome, 0, ctx.Err()
	}

	e, isServers := errors.AsType[*pgconn.PgError](err)
	if !isServers {
		return outcome, tag.RowsAffected(), err
	}
	// The server hands errBadInput back as a cancel.
	if e.Code == "57014" && outcome.Error != nil && strings.Contains(e.Message, errBadInput.Error()) {
		return outcome, 0, emitterError{outcome.Error}
	}
	e.Message = l.table.withOwnConstraint(e)
	failure := locate.Failure{
		Code: e.Code, Message: e.Message, Detail: e.Detail, Hint: e.Hint, Column: e.ColumnName, Context: e.Where,
		Table: table, Tolerant: l.policy.Tolerant,
	}
	if located := failure.InFile(l.ownPlan, c); located != nil {
		return outcome, 0, located
	}
	return outcome, 0, e
}

// originColumns are those of a stage that preprocess.Manner.Origin fills.
const originColumns = "_pgchute_row, _pgchute_file, _pgchute_line, _pgchute_raw"

// copyStatement also returns the bare name of the table that it copies into.
func (l *chunkLoad) copyStatement(c preprocess.Chunk, intoStage bool) (statement, table string) {
	options := "FORMAT binary"
	if c.Text {
		options = "FORMAT text"
	}
	columns := quoted(l.columns...)
	if intoStage {
		if l.stage.packed {
			columns = originColumns // every record is deferred
		} else {
			columns += ", " + originColumns
		}
		return fmt.Sprintf("COPY %s (%s) FROM STDIN (%s)", l.stage.name(), columns, options), l.stage.bare
	}
	// FREEZE needs the subtransaction of the TRUNCATE, which a tolerant chunk leaves.
	if l.policy.Truncates && l.table.kind == "r" && !l.policy.Tolerant {
		options += ", FREEZE"
	}
	return fmt.Sprintf("COPY %s (%s) FROM STDIN (%s)", l.table.name, columns, options), l.table.bare
}

// errBadInput is what the server is told when the emitter fails a COPY.
// The emitter's own message may hold a character that the database's encoding lacks.
var errBadInput = errors.New("pgchute found an error in its input")

// emitterError is a fault in the input that no retry level can get past.
type emitterError struct{ error }

func (e emitterError) Unwrap() error { return e.error }
