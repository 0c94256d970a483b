package policy

// Starting workers takes some tens of milliseconds, so a load must be large enough to gain from them.
const (
	// MostWorkers is the most that a load gets unless it asks for more.
	MostWorkers    = 8
	bytesPerWorker = 2 << 20
	// tinyLoad stays in one session even if the user names a number of workers.
	tinyLoad = 64 << 10
)

// Situation is what the number of workers depends on.
type Situation struct {
	// Requested is nil if the user left the number open.
	Requested *int
	// Cores are this machine's. Remote says that the server may be another, which has work for a second session.
	Cores  int
	Remote bool
	// Work is about how many bytes there are to read, once decompressed.
	Work int64
	// IgnoreSize is set if Work is unknown, as for a pipe, or if the user has fixed the size of chunks.
	IgnoreSize bool
}

// IsSmall reports whether the input is too small for workers that the user has not asked for.
func (s Situation) IsSmall() bool { return !s.IgnoreSize && s.Work < 2*bytesPerWorker }

// Workers returns how many sessions should load and, if it is one that the user did not ask for, why.
func Workers(s Situation) (workers int, serialReason string) {
	switch {
	case s.Requested != nil && *s.Requested == 1:
		return 1, ""
	case s.Requested != nil:
		workers = *s.Requested
	case s.Cores < 2 && !s.Remote:
		return 1, "the server has one core; the argument workers overrides this"
	default:
		workers = min(max(s.Cores, 2), MostWorkers)
		if !s.IgnoreSize {
			workers = min(workers, int(s.Work/bytesPerWorker))
		}
	}
	if workers < 2 || s.Work < tinyLoad && !s.IgnoreSize {
		return 1, "the input is too small to gain from workers"
	}
	return workers, ""
}
