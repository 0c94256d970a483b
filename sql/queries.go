package sql

// LockClass and a load's id make the advisory lock that the load's sessions share.
// The helpers' ids are positive, and those of the command line negative.
const LockClass = 1667790196

// The first halves of the other advisory locks. Sessions of different releases must agree on them.
// "pgchute install" takes the one below LockClass.
const (
	mergeLock      = LockClass + 1 // with a table's OID: held by a merge into it
	skipLoadedLock = LockClass + 2 // with a table's OID: held by a load with skip_loaded
	recoveryLock   = LockClass + 3 // with a load's id: held by whoever resumes or clears up after it
)

// TargetQuery takes a regclass and returns the jsonb that preprocess.ParseTarget reads.
func TargetQuery() string { return read("queries/target") }

// ZoneQuery returns, for the session's time zone, the jsonb that preprocess.Plan.SetZone reads.
func ZoneQuery() string { return read("queries/zone") }

// SerialQuery takes a regclass and returns why only one session may load it, or null.
func SerialQuery() string { return read("queries/serial") }

// RenamedQuery takes a table's OID, its name, and the xmin of its schema's row when the load began. It returns
// whether the name has come to mean another table, and whether NamesakeQuery must be asked too.
func RenamedQuery() string { return read("queries/renamed") }

// NamesakeQuery takes a table's OID, and returns whether the transaction may have written to another of its name.
func NamesakeQuery() string { return read("queries/namesake") }

// CyclesQuery takes LockClass, a load's id as unsigned, and the waits on other nodes or null. For each cycle of
// waits that the load is in, it returns the highest other id in it, or 0.
func CyclesQuery() string { return read("queries/cycles") }
