package plan

import (
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// NullRules returns the rules that settle which values are NULL, and leave their spelling alone.
func (f File) NullRules() normalize.Rules { return f.byColumn(f.nullRules) }

// byColumn returns the rules for the file's options, with those for each column that has its own.
func (f File) byColumn(rulesFor func(*options.Options) normalize.Rules) normalize.Rules {
	rules := rulesFor(f.Options)
	if len(f.Options.ColumnOptions) > 0 {
		rules.ByColumn = map[string]normalize.Rules{}
	}
	for column := range f.Options.ColumnOptions {
		rules.ByColumn[column] = rulesFor(f.Options.ForColumn(column))
	}
	return rules
}

func (f File) nullRules(o *options.Options) normalize.Rules {
	traits := f.Format().Traits()
	rules := normalize.Rules{
		Strict:       true,
		JSON:         traits.Keyed || f.AsTable() != nil,
		NullMarker:   traits.NullMarker,
		ForceNull:    o.ForceNull,
		ForceNotNull: o.ForceNotNull,
		EmptyIsNull:  o.EmptyIsNull,
		Trim:         o.Trim,
		ReplaceBad:   o.ReplacesBadBytes(),
		Encoding:     f.Source.Encoding,

		NullMarkerTold: f.Layout.NullMarkerTold,
	}
	// Under copy_compatible the file's null_if is COPY's NULL string, which the reader applies.
	if !o.CopyCompatible || !slices.Equal(o.NullIf, f.Options.NullIf) {
		rules.NullIf = o.NullIf
	}
	return rules
}

// Rules returns the rules by which the file is loaded, as COPY text or as binary COPY.
func (f File) Rules(text bool) normalize.Rules {
	return f.byColumn(func(o *options.Options) normalize.Rules { return f.rules(o, text) })
}

func (f File) rules(o *options.Options, text bool) normalize.Rules {
	rules := f.nullRules(o)
	rules.Strict = o.CopyCompatible
	rules.DateOrder = o.DateOrder
	rules.ProveOrder = func() (string, error) { return f.proveDateOrder(true) }
	rules.DateFormat = o.ParsedDateFormat()
	rules.YearPivot = o.YearPivot
	rules.Epoch = o.Epoch
	rules.Decimal = o.Decimal
	rules.Thousands = o.Thousands
	rules.Currency = o.Currency
	rules.TrueValues = o.TrueValues
	rules.FalseValues = o.FalseValues
	rules.HomeZone = o.TimeZone
	rules.Text = text
	rules.Watch = !o.CopyCompatible
	rules.CommaDecimals = f.Layout.CommaDecimals
	if d := f.Layout.Dialect; d != nil && o.Format == "" && o.Escape == nil {
		rules.EscapesGuessed = d.Format == delimited.TSV
	}
	// With no server to ask, money has a decimal point. What release 0.1.0 has stored does not say.
	if rules.Money = "1.50"; f.plan.Target != nil && f.plan.Target.ServerVersion > 0 {
		rules.Money = f.plan.Target.Money
	}
	// The binary encoders apply the file's zone themselves.
	if text || o.TimeZone != f.Options.TimeZone {
		rules.TimeZone = o.TimeZone
	}
	if t := f.plan.Target; t != nil && t.Encoding != "" && t.Encoding != "UTF8" && t.Encoding != "SQL_ASCII" {
		rules.Database = t.Encoding
		rules.Storable = func(r rune) bool { return source.CanEncode(t.Encoding, r) }
	}
	return rules
}
