package policy

import (
	"fmt"
	"math"

	"github.com/pgchute/pgchute/preprocess"
)

// Waits on a foreign server cannot be seen, so there a standstill this long is taken for one that cannot end.
const stallSeconds = 5

// Waits is what a loader's watchdog has seen.
type Waits struct {
	// Load is the load's id, as unsigned. A higher one is younger, and the command line's are above all others.
	Load int64 `json:"load"`
	// Cycle is the least row of sql.CyclesQuery, or nil if there is none.
	Cycle *int64 `json:"cycle"`
	// Deadlock says that the server's own detector has failed a worker.
	Deadlock bool `json:"deadlock"`
	// HasChunks says that the table is a hypertable.
	HasChunks bool `json:"has_chunks"`
	// Stalled says that the workers of a foreign table have stood still for Policy.StallSeconds.
	Stalled bool `json:"stalled"`
	// Starved says that those of a table on nodes have stood still as long, with one answer of sql.StarvedQuery.
	Starved bool `json:"starved"`
}

// Verdict is what a load must do about its waits. The zero value lets it go on.
type Verdict struct {
	// Restart is why its workers must roll back, and leave the load to one session.
	Restart string `json:"restart,omitempty"`
	// Error fails the load.
	Error *preprocess.Error `json:"error,omitempty"`
}

// Watch judges a load's waits. Of two loads that wait for each other, the younger gives way.
func Watch(w Waits) Verdict {
	switch {
	case w.Deadlock:
		return Verdict{Restart: "its workers ran into a deadlock, as they do over duplicate keys"}
	case w.Cycle != nil && *w.Cycle == 0 && w.HasChunks:
		return Verdict{Restart: "its workers had to wait for each other, " +
			"as they do over a chunk that could not be created ahead of them, or over a duplicate key"}
	case w.Cycle != nil && *w.Cycle == 0:
		return Verdict{
			Restart: "its workers had to wait for each other, as they do over a duplicate key or behind an ALTER TABLE",
		}
	case w.Cycle != nil && *w.Cycle < w.Load:
		return Verdict{Error: deadlock(w.Load, *w.Cycle)}
	case w.Stalled:
		return Verdict{Restart: "its workers stood still on a foreign server, as they do over a duplicate key"}
	case w.Starved:
		return Verdict{Restart: "its workers stood still for want of connections to the nodes, " +
			"which citus.max_shared_pool_size limits"}
	}
	return Verdict{}
}

func deadlock(load, older int64) *preprocess.Error {
	e := &preprocess.Error{
		Code:    "40P01",
		Message: "deadlock detected",
		Detail:  fmt.Sprintf("Load %d and the older load %d wait for each other's rows.", load, older),
		Hint:    "Run this load again when the other has ended.",
	}
	// The command line's ids are in no history, and so mean nothing to the user.
	if load > math.MaxInt32 {
		e.Detail = "This load and another wait for each other's rows."
	}
	return e
}
