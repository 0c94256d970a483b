package sidecar

import (
	"fmt"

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

// checkCaps answers with an "error" if the load has too many rejects.
func checkCaps(dir folder, argument string) (map[string]*Report, error) {
	var r struct {
		call
		Load     int64           `json:"load"`
		Counters policy.Counters `json:"counters"`
		Ended    bool            `json:"ended"`
	}
	if err := readRequest(dir, argument, &r); err != nil {
		return nil, err
	}
	p, err := r.policy()
	if err != nil {
		return nil, err
	}
	excess := p.CheckCaps(r.Counters, r.Ended)
	if excess == nil {
		return map[string]*Report{}, nil
	}
	report := NewReport(excess)
	if last := r.Counters.LastReject; last != nil {
		report.Column = last.Column
		report.Constraint = last.Constraint
	}
	if p.Tolerant {
		if report.Hint != "" {
			report.Hint += " "
		}
		report.Hint += fmt.Sprintf("For the others, see pgchute.rejects where load_id = %d.", r.Load)
	}
	return map[string]*Report{"error": report}, nil
}

func watch(dir folder, argument string) (policy.Verdict, error) {
	var seen policy.Waits
	if err := readRequest(dir, argument, &seen); err != nil {
		return policy.Verdict{}, err
	}
	return policy.Watch(seen), nil
}
