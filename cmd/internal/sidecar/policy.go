package sidecar

import (
	"fmt"
	"strings"

	"github.com/pgchute/pgchute/cmd/internal/policy"
)

// The steps in this file pass the SQL helpers' questions on to package policy.

// call is what a load was called with. Workers is nil if the caller left it open.
type call struct {
	Arguments policy.Arguments `json:"arguments"`
	Workers   *int             `json:"workers"`
}

func (c call) policy() (policy.Policy, error) {
	return policy.Decide(c.Arguments, c.Workers, policy.InSQL)
}

func decide(dir folder, argument string) (policy.Policy, error) {
	var c call
	if err := readRequest(dir, argument, &c); err != nil {
		return policy.Policy{}, err
	}
	return c.policy()
}

type countsAnswer struct {
	Warning string  `json:"warning,omitempty"`
	Error   *Report `json:"error,omitempty"`
}

// checkCounts says whether a load has too many rejects or too few rows.
func checkCounts(dir folder, argument string) (answer countsAnswer, err error) {
	var r struct {
		call
		Load     int64           `json:"load"`
		Counters policy.Counters `json:"counters"`
		Files    int             `json:"files"`
		Ended    bool            `json:"ended"`
	}
	if err := readRequest(dir, argument, &r); err != nil {
		return answer, err
	}
	p, err := r.policy()
	if err != nil {
		return answer, err
	}
	failure := p.CheckBudget(r.Counters)
	if r.Ended {
		answer.Warning, failure = p.CheckEnd(r.Counters, r.Files)
	}
	if failure == nil {
		return answer, nil
	}
	report := NewReport(failure)
	if last := r.Counters.LastReject; last != nil && last.Code == failure.Code {
		report.Column = last.Column
		report.Constraint = last.Constraint
	}
	if p.Tolerant && r.Counters.Rejected > 0 {
		others := fmt.Sprintf("For the others, see pgchute.rejects where load_id = %d.", r.Load)
		report.Hint = strings.TrimSpace(report.Hint + " " + others)
	}
	answer.Error = report
	return answer, nil
}

func watch(dir folder, argument string) (policy.Verdict, error) {
	var seen policy.Waits
	if err := readRequest(dir, argument, &seen); err != nil {
		return policy.Verdict{}, err
	}
	return policy.Watch(seen), nil
}
