package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// process is what /proc/PID/stat says of one process.
type process struct {
	pid, parent int
	name        string        // cut to 15 bytes by the kernel
	cpu         time.Duration // its own and that of the children it has reaped
}

func readProcess(pid int) (process, bool) {
	const tick = 10 * time.Millisecond // USER_HZ is 100 on amd64 and arm64
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	open, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	if err != nil || open < 0 || end < open {
		return process{}, false
	}
	// After the name come state and parent, and from the twelfth field
	// utime, stime, cutime and cstime.
	fields := strings.Fields(string(stat[end+1:]))
	if len(fields) < 15 {
		return process{}, false
	}
	p := process{pid: pid, name: string(stat[open+1 : end])}
	p.parent, _ = strconv.Atoi(fields[1])
	for _, field := range fields[11:15] {
		ticks, _ := strconv.Atoi(field)
		p.cpu += time.Duration(ticks) * tick
	}
	return p, true
}

// family returns this process and its descendants, which include the server,
// its sidecars and the peers, and nothing else on the machine.
func family() []process {
	var members []process
	children := map[int][]process{}
	names, _ := os.ReadDir("/proc")
	for _, name := range names {
		pid, err := strconv.Atoi(name.Name())
		if err != nil {
			continue
		}
		if p, ok := readProcess(pid); ok && pid == os.Getpid() {
			members = append(members, p)
		} else if ok {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(members); i++ {
		members = append(members, children[members[i].pid]...)
	}
	return members
}

// cpuTime returns all the processor time that the family has used.
func cpuTime() time.Duration {
	// A process reaped during a scan is counted twice or not at all, so trust
	// only a scan that has the same members before and after it.
	samePID := func(a, b process) bool { return a.pid == b.pid }
	before, members := family(), family()
	for {
		after := family()
		if slices.EqualFunc(before, members, samePID) && slices.EqualFunc(members, after, samePID) {
			break
		}
		before, members = members, after
	}
	var total time.Duration
	for _, p := range members {
		total += p.cpu
	}
	return total
}

// watchMemory follows the family's processes that run program, until stop
// returns the largest resident size that any reached. The kernel keeps each
// peak, so sampling misses only growth in a process's last few milliseconds.
func watchMemory(program string) (stop func() int64) {
	if program == "" {
		return func() int64 { return 0 }
	}
	done, result := make(chan struct{}), make(chan int64)
	go func() {
		var peak int64
		for {
			for _, p := range family() {
				if p.name == program[:min(len(program), 15)] {
					peak = max(peak, peakRSS(p.pid))
				}
			}
			select {
			case <-done:
				result <- peak
				return
			case <-time.After(time.Millisecond):
			}
		}
	}()
	return func() int64 {
		close(done)
		return <-result
	}
}

// peakRSS returns bytes, or 0 if the process has ended.
func peakRSS(pid int) int64 {
	kilobytes, _, _ := strings.Cut(procValue(fmt.Sprintf("/proc/%d/status", pid), "VmHWM"), " ")
	n, _ := strconv.ParseInt(kilobytes, 10, 64)
	return n << 10
}

// procValue returns the first value of key in a file of "key: value" lines, or "".
func procValue(path, key string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
