// Package sidecar is the binary's end of the conversation with the SQL helpers.
//
//	[policy] -> [columns, or retry and keep] -> plan -> [feed]
//	         -> (split or take, [spans], emit, counts, watch)... -> finish or locate
//
// Each step is a process of its own, and they share only a folder, into which
// the step put stores what is too long for a command line. Answers are one line of
// JSON in COPY text. The steps are no promise, as the helpers and the binary must
// have the same version. Only the arguments of Run and the form of a refusal must
// stay, so that the helpers of any release can report that the versions differ.
package sidecar

import (
	"errors"
	"fmt"
	"io"

	"github.com/pgchute/pgchute/sql"
)

// Run carries out one step.
// args are the helpers' version, the database's encoding, a folder, the step and its argument.
func Run(args []string, stdin io.Reader, stdout io.Writer) error {
	if len(args) != 5 {
		return errors.New("this command is for the SQL helpers only")
	}
	version, encoding, step, argument := args[0], args[1], args[3], args[4]
	dir, err := openFolder(args[2])
	if err != nil {
		return err
	}
	switch {
	case step == "put":
		return markDiskFull(dir.put(argument, stdin))
	case version != sql.Version && step == "emit":
		return versionMismatch(version) // an answer would be taken for a row
	// The binary was replaced in mid-load. This step, which 0.1.0 calls explain, answers with the load's error.
	case version != sql.Version && (step == "locate" || step == "explain"):
		return WriteAnswer(stdout, NewReport(versionMismatch(version)), nil, encoding)
	case version != sql.Version:
		return WriteAnswer(stdout, nil, versionMismatch(version), encoding)
	case step == "keep":
		return markDiskFull(keep(dir, stdin))
	case step == "emit":
		return markDiskFull(emit(dir, argument, encoding, stdout))
	}
	answer, err := ask(dir, step, argument)
	return WriteAnswer(stdout, answer, err, encoding)
}

func ask(dir folder, step, argument string) (any, error) {
	switch step {
	case "hello":
		return struct{}{}, errors.Join(dir.renew(), dir.remove())
	case "policy":
		return decide(dir, argument)
	case "columns":
		return lackingColumns(dir, argument)
	case "shaping":
		return resolveShaping(dir, argument)
	case "retry":
		return decideRetry(dir, argument)
	case "plan":
		return plan(dir, argument)
	case "split":
		return split(dir, argument)
	case "feed":
		return struct{}{}, feed(dir, argument)
	case "take":
		return take(dir, argument)
	case "spans":
		return findSpans(dir, argument)
	case "counts":
		return checkCounts(dir, argument)
	case "watch":
		return watch(dir, argument)
	case "finish":
		return finish(dir)
	case "progress":
		return survey(), nil
	case "locate":
		return locateFailure(dir)
	case "describe":
		return describe(dir, argument)
	}
	return nil, fmt.Errorf("unknown step %q", step)
}
