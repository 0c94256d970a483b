package progress

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

type fixedMeter struct{ rows, bytes, total int64 }

func (m fixedMeter) Read() (rows, bytes, total int64) { return m.rows, m.bytes, m.total }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openTerminal returns a new pseudo-terminal, and a reader of what is written to it.
func openTerminal(t *testing.T) (*os.File, *bufio.Reader) {
	t.Helper()
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	must(t, err)
	master := os.NewFile(uintptr(fd), "ptmx")
	t.Cleanup(func() { master.Close() })
	must(t, master.SetReadDeadline(time.Now().Add(time.Minute)))
	must(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	must(t, err)
	terminal, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	return terminal, bufio.NewReader(master)
}

// screen returns the lines that output leaves on a terminal, where text after a carriage return overwrites.
func screen(output string) string {
	output = regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(output, "")
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		shown := ""
		for text := range strings.SplitSeq(line, "\r") {
			shown = text + shown[min(len(text), len(shown)):]
		}
		lines[i] = strings.TrimRight(shown, " ")
	}
	return strings.Join(lines, "\n")
}

func TestBarIsDrawnAndLeavesOnlyTheNotices(t *testing.T) {
	for meter, want := range map[fixedMeter]string{
		{7, 2e6, 8e6}: `^\[#+ +\]  25% 7 rows, 2.00 MB$`,
		{7, 9e6, 8e6}: `^\[#+\] 100% 7 rows, 8.00 MB$`,
		{7, 2e6, 0}:   `^7 rows, 2.00 MB$`,
	} {
		terminal, written := openTerminal(t)
		output := ""
		awaitBar := func() {
			t.Helper()
			for {
				next, err := written.ReadString('B')
				must(t, err)
				output += next
				shown := screen(output)
				lastLine := shown[strings.LastIndex(shown, "\n")+1:]
				if !regexp.MustCompile(want).MatchString(lastLine) {
					t.Fatalf("got %q, want %s", lastLine, want)
				}
				if strings.Contains(next, "notice") || !strings.Contains(output, "notice") {
					return
				}
			}
		}

		bar := Start(terminal, meter)
		awaitBar()
		bar.Above(func() { fmt.Fprintln(terminal, "notice") })
		for !strings.Contains(output, "notice") {
			awaitBar()
		}
		bar.Stop()
		bar.Above(func() { fmt.Fprintln(terminal, "end") })
		time.Sleep(2 * interval)
		must(t, terminal.Close())

		rest, _ := io.ReadAll(written) // a closed terminal reads as EIO
		got := screen(output + string(rest))
		if got != "notice\nend\n" {
			t.Errorf("%v left %q on the screen", meter, got)
		}
	}
}

func TestOnlyNoticesGoToAFile(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	must(t, err)
	defer file.Close()
	bar := Start(file, fixedMeter{1, 2, 3})
	bar.Above(func() { fmt.Fprintln(file, "notice") })
	time.Sleep(2 * interval)
	bar.Stop()
	got, err := os.ReadFile(file.Name())
	must(t, err)
	if string(got) != "notice\n" {
		t.Errorf("got %q", got)
	}
}
