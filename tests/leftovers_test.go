package tests

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// await polls a query until it gives one true value. The deadline only keeps a broken build from hanging.
func (s *session) await(sql string) {
	s.t.Helper()
	s.awaitThat(sql, func() bool { return strings.Join(s.rows(sql), "") == "t" })
}

func (s *session) awaitThat(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("never came true: %s", what)
		}
	}
}

func (s *session) pid() string { return strconv.Itoa(int(s.conn.PgConn().PID())) }

// sidecars returns the processes that work for this session.
func (s *session) sidecars() (pids []int) {
	program, folder := s.server.Binary+"\x00", "pgsql_tmp_pgchute."+s.pid()+"."
	// A glob would list the folder of every process, after every load of every test.
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		command, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
		if strings.HasPrefix(string(command), program) && strings.Contains(string(command), folder) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (s *session) folders() []string {
	folders, _ := filepath.Glob(filepath.Join(s.server.DataDir, "base/pgsql_tmp/pgsql_tmp_pgchute."+s.pid()+".*"))
	return folders
}

const noWorkers = "SELECT count(*) = 0 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'pgchute'"

// wantNothingLeft checks that no link, session, lock, prepared transaction, stage, process or file outlived this session's loads.
func (s *session) wantNothingLeft() {
	s.t.Helper()
	s.want("SELECT public.dblink_get_connections()", "<null>")
	s.await(noWorkers)
	s.want("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()", "0")
	s.want("SELECT gid FROM pg_prepared_xacts UNION ALL SELECT relname FROM pg_class WHERE relnamespace = 'pgchute_stage'::regnamespace")
	if pids, folders := s.sidecars(), s.folders(); pids != nil || folders != nil {
		s.t.Fatalf("left behind: processes %v, folders %v", pids, folders)
	}
}
