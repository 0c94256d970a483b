package sidecar

import (
	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
)

type columnsAnswer struct {
	*preprocess.Description
	// SerialReason applies if there are any columns.
	SerialReason string `json:"serial_reason"`
}

// The steps in this file come before the step plan, and take its request.

// lackingColumns answers with the columns that argument add_columns calls for.
func lackingColumns(dir folder, argument string) (*columnsAnswer, error) {
	var r planRequest
	options, target, err := r.read(dir, argument)
	if err != nil {
		return nil, err
	}
	sources, err := r.sources(dir)
	if err != nil {
		return nil, err
	}
	lacking, err := preprocess.LackingColumns(sources, options, target, r.selection())
	return &columnsAnswer{lacking, policy.AddsColumnsReason}, OnServer(err)
}

// resolveShaping answers with what the arguments compute and filter mean for the table.
func resolveShaping(dir folder, argument string) (*preprocess.Shaping, error) {
	var r planRequest
	options, target, err := r.read(dir, argument)
	if err != nil {
		return nil, err
	}
	return preprocess.ShapingFor(options, target)
}

func (r *planRequest) read(dir folder, argument string) (o preprocess.Options, target *preprocess.Target, err error) {
	if err := readRequest(dir, argument, r); err != nil {
		return o, nil, err
	}
	decided, err := r.policy()
	if err != nil {
		return o, nil, err
	}
	if o, _, err = r.parse(); err != nil {
		return o, nil, err
	}
	if o, err = decided.Reading(o); err != nil {
		return o, nil, err
	}
	target, err = preprocess.ParseTarget(r.Target)
	return o, target, err
}
