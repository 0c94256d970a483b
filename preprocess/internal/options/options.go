// Package options is the one definition of the read options, from which come
// the keys of the SQL helpers' jsonb argument and the command line's flags.
package options

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/pgchute/pgchute/preprocess/internal/format/fixed"
)

// Size is a number of bytes, which users may write with a unit.
type Size int64

// DefaultMaxRecord is the record limit unless max_record says otherwise.
const DefaultMaxRecord = 128 << 20

// Options say how to read a file. What is nil or zero is detected.
type Options struct {
	Format         string `json:"format,omitempty" values:"csv tsv text mysql fixed json parquet" help:"the file's format"`
	CopyCompatible bool   `json:"copy_compatible,omitempty" help:"read by COPY's own rules, with no detection; needs format"`

	Delimiter         string  `json:"delimiter,omitempty" help:"what separates fields, up to 8 bytes; \\t or tab, \\x01, or whitespace"`
	Quote             *string `json:"quote,omitempty" help:"the quote character; empty for none"`
	Escape            *string `json:"escape,omitempty" help:"what escapes a quote inside quotes, if quotes are not doubled"`
	Comment           string  `json:"comment,omitempty" help:"skip records that start with this"`
	TrailingDelimiter bool    `json:"trailing_delimiter,omitempty" help:"every record ends with a delimiter"`

	Widths fixed.Widths `json:"widths,omitempty" help:"the characters of each field of a fixed-width file, such as 8,20,6"`

	Header          *bool    `json:"header,omitempty" help:"whether the file has a header line"`
	SkipLines       int      `json:"skip_lines,omitempty" help:"lines to leave out at the top"`
	SkipAfterHeader int      `json:"skip_after_header,omitempty" help:"lines to leave out below the header, such as units"`
	SkipFooter      int      `json:"skip_footer,omitempty" help:"lines to leave out at the bottom"`
	Fields          []string `json:"fields,omitempty" commas:"split" help:"names for the fields of a file without a header"`

	Columns     []string          `json:"columns,omitempty" commas:"split" help:"the target columns to fill"`
	Rename      map[string]string `json:"rename,omitempty" help:"send a field, or a dotted JSON path, to a column"`
	ExtraFields string            `json:"extra_fields,omitempty" values:"error ignore" help:"what to do with a field that has no column"`
	ShortRows   string            `json:"short_rows,omitempty" values:"error null" help:"what to do with a record that lacks fields"`

	Constants     Constants     `json:"constants,omitempty" help:"fill a column with one value, as column=value"`
	Types         Types         `json:"types,omitempty" help:"a column's SQL type in place of the inferred one, as column=type"`
	ColumnOptions ColumnOptions `json:"column_options,omitempty" help:"an option for one column, as column.option=value"`

	NullIf       []string `json:"null_if,omitempty" help:"a value that means NULL"`
	EmptyIsNull  bool     `json:"empty_is_null,omitempty" help:"quoted empty values are NULL too"`
	Trim         bool     `json:"trim,omitempty" help:"remove blanks around values"`
	ForceNull    []string `json:"force_null,omitempty" commas:"split" help:"columns where a quoted NULL marker is NULL too"`
	ForceNotNull []string `json:"force_not_null,omitempty" commas:"split" help:"columns where the NULL marker is plain text"`

	DateOrder  string   `json:"date_order,omitempty" values:"dmy mdy" help:"how to read a date such as 03/04/2021"`
	DateFormat string   `json:"date_format,omitempty" help:"the pattern of dates, in the letters of to_timestamp"`
	YearPivot  int      `json:"year_pivot,omitempty" help:"the first year that two digits can mean (default 1970)"`
	TimeZone   string   `json:"time_zone,omitempty" help:"the zone of timestamps that name none: Europe/Paris, UTC or +05:30"`
	Epoch      string   `json:"epoch,omitempty" values:"s ms us" help:"the unit of timestamps written as numbers"`
	Decimal    string   `json:"decimal,omitempty" help:"the decimal mark"`
	Thousands  string   `json:"thousands,omitempty" help:"the thousands separator"`
	Currency   []string `json:"currency,omitempty" help:"a currency symbol to remove from numbers"`

	TrueValues  []string `json:"true_values,omitempty" help:"a further word for true"`
	FalseValues []string `json:"false_values,omitempty" help:"a further word for false"`

	Encoding string `json:"encoding,omitempty" help:"the file's encoding, by PostgreSQL's name"`
	BadBytes string `json:"bad_bytes,omitempty" values:"error replace" help:"what to do with invalid bytes, NUL and lone surrogates"`

	Root       string `json:"root,omitempty" help:"the dotted path to the JSON array of records"`
	Flatten    bool   `json:"flatten,omitempty" help:"read the keys of nested JSON objects as fields: user.id fills user_id"`
	JSONColumn string `json:"json_column,omitempty" help:"the column that takes each whole JSON record"`
	FileColumn string `json:"file_column,omitempty" help:"the column that takes the file's path"`
	LineColumn string `json:"line_column,omitempty" help:"the column that takes the record's line number"`

	HivePartitions bool `json:"hive_partitions,omitempty" help:"fill columns from the folders named key=value above each file"`

	PartialTail string `json:"partial_tail,omitempty" values:"error ignore" help:"what to do with an unfinished last record, as in a log being written"`
	ChunkSize   Size   `json:"chunk_size,omitempty" help:"the input for one COPY of the SQL helpers, such as 16MB"`
	MaxRecord   Size   `json:"max_record,omitempty" help:"the largest record (default 128MB)"`

	// The last four are no read options. Tolerant says that bad records will be set aside.
	Tolerant bool `json:"tolerant,omitempty"`
	// Keyed says that rows will be merged by a key, so that a column left out differs from a NULL.
	Keyed bool `json:"keyed,omitempty"`
	// Effect matters only to planning, so it is not stored.
	Effect Effect `json:"-"`
	// Shaping is nil unless the server will make the table's rows of the fields.
	Shaping *Shaping `json:"shaping,omitempty"`
}

// Shaping has the SQL expressions of a load: one for each of some columns, and a condition or nil.
type Shaping struct {
	Compute map[string]string `json:"compute"`
	Filter  *string           `json:"filter"`
}

// Effect is what a load does to the rows that its table has. It is preprocess.Effect, which describes it.
type Effect struct {
	Key            []string
	Updates, Drops bool
	SkipsFiles     bool
	AddsColumns    bool
}

// Kind is the shape of an option's value.
type Kind int

// The kinds of option.
const (
	Single   Kind = iota // a string, number or size
	Switch               // a boolean
	List                 // strings, each taken whole
	NameList             // names, which a single string may join with commas
	Mapping              // an object, or strings of the form from=to
)

// Spec describes one option.
type Spec struct {
	Name, Help string
	Kind       Kind
	Values     []string // all that is allowed, if that is a fixed set
}

// Specs lists the options in the order of the fields of Options.
func Specs() []Spec { return slices.Clone(allSpecs()) }

var allSpecs = sync.OnceValue(listSpecs)

func listSpecs() []Spec {
	t := reflect.TypeFor[Options]()
	specs := make([]Spec, t.NumField()-4) // all but Tolerant, Keyed, Effect and Shaping
	for i := range specs {
		field := t.Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		specs[i] = Spec{Name: name, Help: field.Tag.Get("help"), Kind: kindOf(field), Values: strings.Fields(field.Tag.Get("values"))}
	}
	return specs
}

func kindOf(field reflect.StructField) Kind {
	switch field.Type {
	case reflect.TypeFor[bool](), reflect.TypeFor[*bool]():
		return Switch
	case reflect.TypeFor[[]string]():
		if field.Tag.Get("commas") == "split" {
			return NameList
		}
		return List
	}
	if field.Type.Kind() == reflect.Map {
		return Mapping
	}
	return Single
}

// RecordLimit returns the largest record in bytes.
func (o *Options) RecordLimit() int {
	if o.MaxRecord == 0 {
		return DefaultMaxRecord
	}
	return int(o.MaxRecord)
}

// DropsExtraFields reports whether extra_fields is ignore.
func (o *Options) DropsExtraFields() bool { return o.ExtraFields == "ignore" }

// DropsTail reports whether partial_tail is ignore.
func (o *Options) DropsTail() bool { return o.PartialTail == "ignore" }

// ReplacesBadBytes reports whether bad_bytes is replace.
func (o *Options) ReplacesBadBytes() bool { return o.BadBytes == "replace" }
