package tests

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

func TestClientStartsOverWhileAPipeIsSlow(t *testing.T) {
	s := newDatabase(t, `CREATE FUNCTION gate(id int) RETURNS boolean LANGUAGE sql
			AS 'SELECT id <> 2 OR pg_advisory_xact_lock_shared(7) IS NOT NULL';
		CREATE TABLE t (id int PRIMARY KEY CHECK (gate(id)), note text)`, "SELECT pg_advisory_lock(7)")
	// The second chunk repeats a key of the first, and the pipe falls silent in the third.
	const rows, chunk = 6000, 2 << 20
	var csv strings.Builder
	csv.WriteString("id,note\n")
	for id := 1; id <= rows; id++ {
		fmt.Fprintf(&csv, "%d,%s\n", id, strings.Repeat("x", 1500))
	}
	input := strings.Replace(csv.String(), "\n2000,", "\n1,", 1)
	early, late := input[:chunk*5/2], input[chunk*5/2:]
	c := s.startClient("--workers=2", fmt.Sprint("--chunk-size=", chunk), "--max-errors=1", "-")
	_, err := io.WriteString(c.stdin, early)
	wantNil(t, err)
	s.await("SELECT count(*) > 0 " + atGate)
	first := strings.Join(s.rows(strings.Replace(noWorkers, "count(*) = 0", "pid", 1)), ",")
	s.exec("SELECT pg_advisory_unlock(7)")
	s.await("SELECT count(*) = 0 FROM pg_stat_activity WHERE pid IN (" + first + ")")
	// A round trip between the pieces gives a second attempt the time to overtake the first one's reader.
	for piece := range strings.Lines(late) {
		if _, err := io.WriteString(c.stdin, piece); err != nil {
			break // the exit status tells
		}
		s.exec("SELECT")
	}
	c.stdin.Close()
	c.want(2, "starting over", "1 rejected")
	s.want("SELECT count(*) FROM t", fmt.Sprint(rows-1))
}

// peakMemory returns the most bytes that a running process has had resident.
func peakMemory(t *testing.T, pid int) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	wantNil(t, err)
	_, figure, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int
	_, err = fmt.Sscan(figure, &kilobytes)
	wantNil(t, err)
	return kilobytes << 10
}

func TestClientKeepsTheRejectsOfAnArrayOutOfMemory(t *testing.T) {
	s := newDatabase(t, itemsTable)
	note := strings.Repeat("x", 20_000)
	// The load is held at COMMIT, when all its rejects are written.
	measure := func(records int) int {
		var bad []string
		for i := range records {
			bad = append(bad, fmt.Sprintf(`{"id": "bad%d", "note": "%s"}`, i, note))
		}
		path := writeFile(t, "array.json", `[{"id": 1, "note": ""},`+strings.Join(bad, ",\n")+"]")
		rejects := writeFile(t, "rejects.json", "")
		r := startRelay(t, server, atCommit)
		c := s.startClient(r.dsn, "--max-errors=-1", "--rejects", rejects, path)
		conn := r.awaitFrozen(s)
		peak := peakMemory(t, c.Process.Pid)
		conn.deliver(t)
		conn.server.Close()
		conn.client.Close()
		c.want(2, fmt.Sprint(records, " rejected"))
		content, err := os.ReadFile(rejects)
		wantNil(t, err)
		rest := string(content)
		for i, record := range bad {
			var found bool
			if _, rest, found = strings.Cut(rest, record); !found {
				t.Fatalf("reject %d is missing or out of order", i)
			}
		}
		return peak
	}
	const few, many = 200, 1000
	small, large := measure(few), measure(many)
	t.Log(small, large)
	if added := (many - few) * len(note); large-small > added*3/4 {
		t.Fatalf("%d more bytes of rejects took the peak from %d to %d bytes", added, small, large)
	}
}
