package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// chaosClient is a round's load by pgchute load.
type chaosClient struct {
	*chaosRun
	// flags are added for the first try alone.
	flags []string
	// rejects is the path of the file of rejects, and temp is the client's TMPDIR.
	rejects, temp  string
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

func newChaosClient(r *chaosRun) *chaosClient {
	temp, _ := dropFolder(r.t, "temp")
	wantNil(r.t, server.Share(temp))
	return &chaosClient{chaosRun: r, temp: temp, rejects: writeFile(r.t, "rejects.csv", "")}
}

func (l *chaosClient) start() (wait func()) {
	words := []string{"load", "--json", "--table=t", "--rejects=" + l.rejects}
	words = append(words, fmt.Sprint("--chunk-size=", chaosChunkSize))
	words = append(words, l.arguments().flags()...)
	cmd := l.server.Command("pgchute", slices.Concat(words, l.flags, []string{l.source})...)
	l.stdout.Reset()
	l.stderr.Reset()
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "TMPDIR="+l.temp), &l.stdout, &l.stderr
	wantNil(l.t, cmd.Start())
	l.cmd, l.flags = cmd, nil
	return func() { _ = cmd.Wait() } // verify looks at the status
}

const clientLeftovers = "SELECT FROM pg_class WHERE relname ~ '^_pgchute_(stage|twin)_' AND relpersistence <> 't'"

func (l *chaosClient) verify() (outcome string) {
	outcome = l.verifyTry()
	switch {
	case outcome != "done" && l.fault.harmless:
		l.t.Fatal("nothing should have stopped the load")
	case outcome == "failed":
		l.start()()
		if again := l.verifyTry(); again != "done" {
			l.t.Fatalf("the next load has %s", again)
		}
	case !l.mode.commitsInParts && (outcome != "done" || l.rows(clientLeftovers) != nil):
		// Such a load can be repeated whatever it has done, and then drops any stage or twin that the last one has left.
		l.start()()
		if status := l.cmd.ProcessState.ExitCode(); status != 0 && status != 2 {
			l.t.Fatalf("the next load has failed: %s", &l.stderr)
		}
		l.wantNewRows("the load was repeated")
	}
	if left, _ := filepath.Glob(filepath.Join(l.temp, "*")); left != nil {
		l.t.Fatalf("left behind: %v", left)
	}
	return outcome
}

// verifyTry compares the table with what the client has said.
func (l *chaosClient) verifyTry() (outcome string) {
	status := l.cmd.ProcessState.Sys().(syscall.WaitStatus)
	l.t.Logf("%v: %s%s", l.cmd.ProcessState, &l.stdout, &l.stderr)
	if status.Signal() == syscall.SIGKILL {
		l.wantEachRowOnceAtMost("the client was killed")
		return "killed"
	}
	if status.Signaled() {
		l.wantOldRows("the client ended before it caught signals")
		return "failed"
	}
	var said struct {
		chaosReport
		State string
		Error struct{ Detail string }
	}
	wantNil(l.t, json.Unmarshal(l.stdout.Bytes(), &said))
	wantStatus := 1
	switch said.State {
	case "done":
		wantStatus = 2 * min(said.Rejected, 1)
		said.rejects = l.readRejects()
		l.wantNewRows("the load is done")
		l.wantCounts(said.chaosReport)
	case "interrupted":
		l.verifyAccount(said.Error.Detail)
	default:
		l.wantOldRows("the load has failed")
	}
	if status.ExitStatus() != wantStatus {
		l.t.Fatalf("want exit status %d", wantStatus)
	}
	return said.State
}

var (
	rejectInLog    = regexp.MustCompile(`(?m)^.*?:\d+: file ".*?(\d+\.csv)", line (\d+).* \(SQLSTATE (\w+)\)`)
	chunkInAccount = regexp.MustCompile(`(?m)^(in|not in|unknown): ".*?(\d+\.csv)"(?:, lines (\d+) to (\d+))?$`)
)

// readRejects pairs each line of the log with its record.
func (l *chaosClient) readRejects() (rejects []string) {
	// Without rejects there are no files, and wantCounts notices any that is missing.
	content, _ := os.ReadFile(l.rejects)
	log, _ := os.ReadFile(l.rejects + ".log")
	records := slices.Collect(strings.Lines(strings.TrimPrefix(string(content), chaosHeader)))
	errs := rejectInLog.FindAllStringSubmatch(string(log), -1)
	if len(records) != len(errs) {
		l.t.Fatalf("the rejects %q do not match their log %q", content, log)
	}
	for i, m := range errs {
		rejects = append(rejects, strings.Join(m[1:], " ")+" "+strings.TrimSuffix(records[i], "\n"))
	}
	return rejects
}

// verifyAccount checks that an interrupted load has listed each record once, and truly.
func (l *chaosClient) verifyAccount(account string) {
	l.wantEachRowOnceAtMost("the load is interrupted")
	var listed []chaosRecord
	byVerdict := map[string][]chaosRecord{}
	for _, m := range chunkInAccount.FindAllStringSubmatch(account, -1) {
		first, last := 0, math.MaxInt
		if m[3] != "" {
			first, _ = strconv.Atoi(m[3])
			last, _ = strconv.Atoi(m[4])
		}
		for _, record := range l.input.good() {
			if record.file == m[2] && first <= record.line && record.line <= last {
				listed = append(listed, record)
				byVerdict[m[1]] = append(byVerdict[m[1]], record)
			}
		}
	}
	if !slices.Equal(spelled(listed), spelled(l.input.good())) {
		l.t.Fatalf("the account lists %d of %d good records", len(listed), len(l.input.good()))
	}
	switch {
	case l.mode.commitsInParts:
		least := slices.Concat(l.input.old, byVerdict["in"])
		l.wantBetween("the account says which rows are in", least, slices.Concat(least, byVerdict["unknown"]))
	case byVerdict["in"] != nil:
		l.wantNewRows("the account says that rows are in")
	case byVerdict["not in"] != nil:
		l.wantOldRows("the account says that rows are not in")
	}
}
