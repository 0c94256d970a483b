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

// lackingColumns answers with the columns that argument add_columns calls for. It takes the request of the step plan.
func lackingColumns(dir folder, argument string) (*columnsAnswer, error) {
	var r planRequest
	if err := readRequest(dir, argument, &r); err != nil {
		return nil, err
	}
	decided, err := r.policy()
	if err != nil {
		return nil, err
	}
	options, _, err := r.parse()
	if err != nil {
		return nil, err
	}
	if options, err = decided.Reading(options); err != nil {
		return nil, err
	}
	target, err := preprocess.ParseTarget(r.Target)
	if err != nil {
		return nil, err
	}
	selection := preprocess.Selection{AllowEmpty: r.Arguments.AllowEmpty, Loaded: r.Loaded, Required: r.Required}
	lacking, err := preprocess.LackingColumns([]string{r.Source}, options, target, selection)
	return &columnsAnswer{lacking, policy.AddsColumnsReason}, OnServer(err)
}
