package client

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// This file gets a load its connections, and gives them back.
//
// A pooler lets any number of clients log in, and makes them wait at their first statement. In transaction mode it
// takes the session away whenever no transaction is open. So every connection, the watchdog's too, is in a transaction
// from its first statement to its last, and ends one only in the message that begins the next.
// If such a connection is lost, the pooler closes its session, and nothing stays there.

// poolPatience is how long a load that has one connection waits for a pooler to give it more.
const poolPatience = 3 * time.Second

// tellUnlessConnected gives a notice after a while, unless connected has been called by then.
func (r *Request) tellUnlessConnected() (connected func() bool) {
	return time.AfterFunc(poolPatience, func() {
		r.Notify("waiting for the server, or its pooler, to give a connection")
	}).Stop
}

// connectFirst waits as long as it takes, so the attempt must have no other connection.
func (a *attempt) connectFirst(ctx context.Context) (*worker, error) {
	connected := a.tellUnlessConnected()
	defer connected()
	return a.newWorker(ctx)
}

// connectMore connects further workers and the watchdog, as far as the server or its pooler admits them.
func (a *attempt) connectMore(ctx context.Context, wanted int) {
	limited := ctx
	// A server that has no room says so at once.
	if a.workers[0].pooled {
		var stop context.CancelFunc
		limited, stop = context.WithTimeout(ctx, poolPatience)
		defer stop()
	}
	more := make([]*worker, wanted)
	errs := make([]error, wanted)
	var wg sync.WaitGroup
	for i := range more {
		wg.Go(func() { more[i], errs[i] = a.newWorker(limited) })
	}
	wg.Wait()
	timedOut := limited.Err() != nil
	for _, w := range more {
		if w != nil {
			a.workers = append(a.workers, w)
		}
	}
	// Several workers must have a watchdog, and a single one needs none.
	if last := len(a.workers) - 1; last > 1 {
		a.watcher = a.workers[last]
		a.workers = a.workers[:last]
	} else {
		a.dismissOthers(ctx)
	}
	err := errors.Join(errs...)
	if err == nil || ctx.Err() != nil {
		return
	}
	why := fromServer(err).Message
	if timedOut {
		why = fmt.Sprintf("the pooler gave no more within %.0f seconds", poolPatience.Seconds())
	}
	if a.watcher != nil {
		why += "; one other runs the watchdog"
	}
	a.Notify(fmt.Sprintf("loading over only %d of %d connections (%s)", len(a.workers), wanted, why))
}

// connections lists the workers and the watchdog.
func (a *attempt) connections() []*worker {
	if a.watcher == nil {
		return a.workers
	}
	return append([]*worker{a.watcher}, a.workers...)
}

// dismissOthers closes all connections but the first worker's.
func (a *attempt) dismissOthers(ctx context.Context) {
	for _, w := range a.connections() {
		if w != a.workers[0] {
			w.close(ctx)
		}
	}
	a.workers = a.workers[:1]
	a.watcher = nil
}

// disconnect rolls back what has not committed, and waits for any cancel request to be sent.
func (a *attempt) disconnect(ctx context.Context) {
	ctx, stop := linger(ctx, disconnectGrace)
	defer stop()
	for _, w := range a.connections() {
		w.close(ctx)
	}
	for _, w := range a.connections() {
		select {
		case <-w.conn.PgConn().CleanupDone():
		case <-ctx.Done():
		}
	}
	a.rejects.close()
}

// discardTemporary drops the routines and types in pg_temp. Unlike DROP, it fires no event trigger.
const discardTemporary = "DISCARD TEMP"

// leavesRoutines reports whether w has created routines in a session that will outlast its connection.
func (w *worker) leavesRoutines() bool { return w.pooled && (w.hasRoutines || w.hasMergeRoutines) }

// dropRoutines must come before w's last commit, after which its session may be another client's.
func (w *worker) dropRoutines(ctx context.Context) error {
	if !w.leavesRoutines() {
		return nil
	}
	return w.exec(ctx, discardTemporary)
}

// close rolls back what w has not committed. It may be called again.
func (w *worker) close(ctx context.Context) {
	// This spares the pooler a new session. If it fails, closing the connection has the same effect.
	if w.pooled && !w.conn.IsClosed() && w.conn.PgConn().TxStatus() != 'I' {
		ending := "ROLLBACK"
		if w.leavesRoutines() {
			ending += ";" + discardTemporary
		}
		limited, stop := context.WithTimeout(ctx, disconnectGrace)
		defer stop()
		_ = w.exec(limited, ending)
	}
	_ = w.conn.Close(ctx)
	w.overflow.close()
}
