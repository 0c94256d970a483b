// Package attach is the program behind the foreign tables that pgchute.attach makes.
//
//	pgchute attached v1 SPEC I/N            writes part I of N as COPY text
//	pgchute attached v1 SPEC I/N estimate   answers with the rows of all parts
//	pgchute attached prepare REQUEST        answers with a SPEC, for the SQL helpers
//
// The first is stored in users' databases and dumps, so every later release
// must run it. It checks no version of the helpers, and writes no file.
package attach

import (
	"fmt"
	"io"

	"github.com/pgchute/pgchute/preprocess"
)

const version = "v1"

// Asks reports whether args, which follow "attached", are for Answer and not for Scan.
func Asks(args []string) bool {
	return len(args) == 2 && args[0] == "prepare" || len(args) == 4 && args[3] == "estimate"
}

// Scan writes a part's rows. After an error, the output ends with rows that make the server report it.
// Where the table has a heading, no file is read until out has taken that.
func Scan(args []string, out io.Writer) error {
	var scan preprocess.Scan
	s, err := open(args, &scan)
	if s.Heading && scan.Target != nil {
		if _, err := out.Write(scan.Heading()); err != nil {
			return err
		}
	}
	if err == nil {
		err = scan.Write(out)
	}
	if err != nil {
		_, _ = out.Write(scan.Refusal(err)) // the exit status still tells
	}
	return err
}

func open(args []string, scan *preprocess.Scan) (s spec, err error) {
	if len(args) != 3 || args[0] != version {
		return s, unreadable("it is not of the form " + version + " SPEC I/N")
	}
	if _, err := fmt.Sscanf(args[2], "%d/%d", &scan.Part, &scan.Parts); err != nil || scan.Part < 1 || scan.Part > scan.Parts {
		return s, unreadable(fmt.Sprintf("part %q", args[2]))
	}
	if err := decode([]byte(args[1]), &s); err != nil {
		return s, err
	}
	return s, s.apply(scan)
}
