package plan

import (
	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// checkConstants refuses a constant that its column cannot take, which would otherwise make every row a bad one.
func (pl *planner) checkConstants() error {
	p := pl.plan
	for _, c := range p.Output {
		value, isConstant := p.Options.Constants[c.Name]
		if !isConstant || pl.folders.fromFolder[c.Name] != "" {
			continue
		}
		if err := p.checkConstant("option constants", c, value); err != nil {
			return err
		}
	}
	return nil
}

// checkConstant names the value's origin in its error.
func (p *Plan) checkConstant(origin string, c detect.Column, value *string) error {
	if value == nil {
		if p.Target.Demands[c.Name].NotNull {
			return fault.New(fault.BadOption, "%s has NULL for column %q, which is NOT NULL", origin, c.Name)
		}
		return nil
	}
	refusal := fault.New(fault.BadOption, "%s has %s for column %q, which cannot take it",
		origin, fault.Show([]byte(*value)), c.Name).
		WithHint("Write a plain value as PostgreSQL reads it, such as 1234.5 or 2021-03-04. " +
			"The file's options do not apply to it.")
	spelled, err := normalize.Constant(c.Type, *value, "")
	if err != nil {
		refusal.Detail = "Reading it gives: " + err.Message + "."
		return refusal
	}
	precheck := copyout.NewPrecheck([]batch.Column{{Name: c.Name, Type: c.Type}}, p.Target.Demands)
	if pgtype.Refuses(c.Type, []byte(spelled)) || precheck.Doubts([]byte(spelled)) {
		return refusal
	}
	return nil
}
