package options

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/names"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
)

// ColumnOptions gives some columns options of their own.
type ColumnOptions map[string]Own

// Own holds one column's options as they were given, since an empty or false one still overrides the file's.
type Own map[string]any

// Has reports whether any of the named options is given.
func (own Own) Has(options ...string) bool {
	return slices.ContainsFunc(options, func(name string) bool { return own[name] != nil })
}

// The options that a column may have: those for any type, and those that depend on it.
var (
	untypedOptions = []string{"null_if", "empty_is_null", "trim"}
	typedOptions   = []string{"date_order", "date_format", "year_pivot", "time_zone", "epoch",
		"decimal", "thousands", "currency", "true_values", "false_values"}
)

// ForColumn returns the options by which a column's values are read. They must not be changed.
func (o *Options) ForColumn(column string) *Options {
	own := o.ColumnOptions[column]
	if own == nil {
		return o
	}
	merged, _ := o.with(own) // Parse has checked them
	return merged
}

func (o *Options) with(own Own) (*Options, error) {
	merged := *o
	// These are rival ways to read a date, so a column's way replaces the file's.
	if own.Has("date_format") {
		merged.DateOrder, merged.Epoch = "", ""
	} else if own.Has("date_order", "epoch") {
		merged.DateFormat = ""
	}
	err := merged.setAll(own)
	if merged.DateFormat == "" { // an empty format only does away with the file's
		merged.DateOrder = cmp.Or(merged.DateOrder, o.DateOrder)
		merged.Epoch = cmp.Or(merged.Epoch, o.Epoch)
	}
	merged.TimeZone = cmp.Or(merged.TimeZone, o.TimeZone)
	return &merged, err
}

// ParsedDateFormat returns option date_format, or nil if there is none.
func (o *Options) ParsedDateFormat() *normalize.DateFormat {
	if o.DateFormat == "" {
		return nil
	}
	format, _ := normalize.ParseDateFormat(o.DateFormat) // Parse has checked it
	return format
}

// SettlesDateOrder reports whether the options say which of day and month comes first.
func (o *Options) SettlesDateOrder() bool { return o.DateOrder != "" || o.ParsedDateFormat().HasDate() }

// NeedsTypes reports whether some option applies only to columns of certain types.
func (o *Options) NeedsTypes() bool {
	for _, own := range o.ColumnOptions {
		if own.Has(typedOptions...) {
			return true
		}
	}
	return len(o.Typed()) > 0
}

// Typed lists the options that are set, and that apply only to columns of certain types.
func (o *Options) Typed() []string {
	isSet := map[string]bool{
		"date_order": o.DateOrder != "", "date_format": o.DateFormat != "", "year_pivot": o.YearPivot != 0,
		"time_zone": o.TimeZone != "", "epoch": o.Epoch != "",
		"decimal": o.Decimal != "", "thousands": o.Thousands != "", "currency": len(o.Currency) > 0,
		"true_values": len(o.TrueValues) > 0, "false_values": len(o.FalseValues) > 0,
	}
	return slices.DeleteFunc(slices.Clone(typedOptions), func(name string) bool { return !isSet[name] })
}

// checkColumns is check for the options that are given by column.
func (o *Options) checkColumns() error {
	for _, column := range slices.Sorted(maps.Keys(o.ColumnOptions)) {
		if err := o.checkOwn(o.ColumnOptions[column]); err != nil {
			e := fault.From(err)
			e.Message = `in option column_options, for column "` + column + `": ` + e.Message
			return e
		}
	}
	for _, column := range o.Constants.Names() {
		for option, other := range map[string]string{
			"file_column": o.FileColumn, "line_column": o.LineColumn, "json_column": o.JSONColumn,
		} {
			if other != "" && names.Fold(other) == names.Fold(column) {
				return fault.New(fault.BadOption, "option constants and option %s both fill column %q", option, column)
			}
		}
	}
	return cmp.Or(o.Constants.checkSize(), o.Types.check())
}

func (o *Options) checkOwn(own Own) error {
	allowed := slices.Concat(untypedOptions, typedOptions)
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if slices.Contains(allowed, name) {
			continue
		}
		err := fault.New(fault.BadOption, "unknown option %q", name)
		if nearest := names.Nearest(name, allowed); nearest != "" {
			err.Message += ": did you mean " + nearest + "?"
		}
		if specOf(name) != nil {
			err.Message = "option " + name + " is not for a single column"
		}
		return err.WithHint("A column can have %s.", strings.Join(allowed, ", "))
	}
	merged, err := o.with(own)
	if err != nil {
		return err
	}
	return merged.checkValues()
}

func specOf(name string) *Spec {
	specs := allSpecs()
	if i := slices.IndexFunc(specs, func(s Spec) bool { return s.Name == name }); i >= 0 {
		return &specs[i]
	}
	return nil
}

// asColumnOptions takes an object of objects, or the likes of born.date_format=YYMMDD.
func asColumnOptions(value any) (ColumnOptions, error) {
	refusal := errors.New(`an object such as {"born": {"date_format": "YYMMDD"}}, ` +
		`or pairs written as column.option=value`)
	entries, ok := entriesOf(value)
	if !ok {
		return nil, refusal
	}
	all := ColumnOptions{}
	for _, e := range entries {
		column := e.name
		given, isObject := e.value.(map[string]any)
		if dot := strings.LastIndexByte(e.name, '.'); e.isPair && dot >= 0 {
			column = e.name[:dot]
			name := strings.ReplaceAll(e.name[dot+1:], "-", "_")
			given = map[string]any{name: all[column].extended(name, e.value)}
		} else if !isObject {
			return nil, refusal
		}
		if all[column] == nil {
			all[column] = Own{}
		}
		maps.Copy(all[column], given)
	}
	return all, nil
}

// extended returns what an option becomes with one more value: a list grows, and anything else is replaced.
func (own Own) extended(name string, value any) any {
	if spec := specOf(name); spec == nil || spec.Kind != List {
		return value
	}
	list, _ := own[name].([]any)
	return append(list, value)
}
