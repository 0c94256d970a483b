package tests

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// newShards returns a session whose table t is hash-partitioned over two more servers, and a session on each of those.
func newShards(t *testing.T) (s *session, shards []*session) {
	s = newServer(t, twoPhase, "CREATE EXTENSION postgres_fdw; CREATE TABLE t (id int, note text) PARTITION BY HASH (id)")
	for i := range 2 {
		own, err := cluster.Start(cluster.Config{Bare: true})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(own.Stop)
		shards = append(shards, connectTo(t, own, "postgres"))
		shards[i].exec("CREATE TABLE t (id int PRIMARY KEY CHECK (id > 0), note text)")
		s.exec(fmt.Sprintf(`CREATE SERVER shard%[1]d FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '%[2]s', port '%[3]d', dbname 'postgres');
			CREATE USER MAPPING FOR CURRENT_USER SERVER shard%[1]d;
			CREATE FOREIGN TABLE t%[1]d PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER %[1]d) SERVER shard%[1]d OPTIONS (table_name 't')`,
			i, own.SocketDir, cluster.Port))
	}
	return s, shards
}

func TestShardsThroughPostgresFDW(t *testing.T) {
	t.Parallel()
	s, shards := newShards(t)
	path := itemsFile(t)
	client := func(args ...string) *exec.Cmd { return s.server.Command("pgchute", args...) }
	wantSpread := func() {
		t.Helper()
		s.wantAsCopy("t", path)
		for _, shard := range shards {
			shard.want("SELECT count(*) BETWEEN 400 AND 600 FROM t", "t")
			shard.exec("TRUNCATE t")
		}
	}

	s.mustLoad("t", path, smallChunks, 2)
	s.want("SELECT workers FROM pgchute.last_load()", "2")
	wantSpread()

	if out, err := client("load", "--table", "t", "--chunk-size", "2000", "--workers", "2", path).CombinedOutput(); err != nil || !strings.Contains(string(out), "2 connections") {
		t.Fatalf("%v: %s", err, out)
	}
	wantSpread()

	// Separate loaders, as on separate machines.
	parts := s.server.Command("sh", script(t, "parts.sh"), "3", "t", path)
	if out, err := parts.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	wantSpread()

	wantError(t, s.load("t", itemsWith(t, map[int]string{995: "-1,"}), smallChunks, 2), "23514", itemLine(995))
	s.wantFailedCleanly()

	// The wait for a sibling's row is on a shard, out of the watchdog's sight.
	twice := itemsWith(t, map[int]string{200: "3,again"})
	s.mustLoadWith(twice, "workers => 2, max_errors => 1")
	s.wantNotice("stood still")
	s.want("SELECT rows_loaded, rows_rejected, (SELECT note FROM t WHERE id = 3) FROM pgchute.last_load()", "999|1|crème 3")
	s.wantNothingLeft()
	s.exec("TRUNCATE t")
	out, _ := client("load", "--table", "t", "--chunk-size", "2000", "--workers", "2", twice).CombinedOutput()
	if !strings.Contains(string(out), "stood still") || !strings.Contains(string(out), "duplicate key") {
		t.Fatalf("got %s", out)
	}
	s.want("SELECT count(*) FROM t", "0")
}
