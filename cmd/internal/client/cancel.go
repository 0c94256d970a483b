package client

import (
	"context"
	"time"
)

// How long each step may go on once the load is cancelled. No server, pipe or disk can hold it up for longer.
const (
	// commitGrace is for the answers to COMMIT. Giving up on one may leave the table with part of the rows.
	commitGrace = 5 * time.Second
	// inquiryGrace is for asking what became of the commits that were not answered.
	inquiryGrace = 3 * time.Second
	// disconnectGrace is for sending cancel requests, without which a backend that waits would keep its locks.
	disconnectGrace = 2 * time.Second
	// dropGrace is for dropping the table that the load has created.
	dropGrace = 3 * time.Second
	// rollbackGrace is for all that a load does to end, unless it has begun to commit.
	rollbackGrace = disconnectGrace + dropGrace + time.Second
)

// linger returns a context that ends a grace period after ctx does, or after now if ctx has ended.
func linger(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return lingering, func() {
		forget()
		cancel()
	}
}

// interruptible returns early if ctx ends, and leaves do running, as it may be waiting for a pipe.
func interruptible[T any](ctx context.Context, do func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = do()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}
