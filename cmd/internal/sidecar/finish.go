package sidecar

import "github.com/pgchute/pgchute/preprocess"

// input is a row of the view pgchute.files.
type input struct {
	preprocess.Input
	Checksum int64 `json:"checksum"`
}

// finish runs once every chunk is read. It fails if a file has changed since it was planned.
func finish(dir folder) (map[string][]input, error) {
	p, err := dir.loadPlan()
	if err != nil {
		return nil, err
	}
	var s summary
	if err := dir.load("summary", &s); err != nil {
		return nil, err
	}
	sums, err := dir.sums()
	if err == nil && !s.Idle {
		err = p.Verify()
	}
	if err != nil {
		return nil, err
	}
	return map[string][]input{"inputs": inputsOf(p, append(sums, s.Sums...))}, nil
}

func inputsOf(p *preprocess.Plan, sums []preprocess.Sum) []input {
	inputs := []input{}
	for _, each := range p.Inputs() {
		inputs = append(inputs, input{Input: each})
	}
	for _, sum := range sums {
		inputs[sum.File].Checksum ^= sum.Value
	}
	return inputs
}
