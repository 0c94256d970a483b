// Package normalize turns values as files spell them into PostgreSQL's text input.
//
//	Batch --text check--> trim, NULLs --> numbers, dates --> database charset --> Batch
//
// It runs before either writer, so both store the same values. A value is left
// as it is, or rewritten to the plainest ISO spelling at the end of Batch.Data,
// or refused. What it does not recognise goes to the server, unless the server
// would have to guess at it.
package normalize

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// Rules are the read options that concern single values.
type Rules struct {
	// Strict is copy_compatible: nothing is rewritten or refused unasked.
	Strict bool
	// NullMarker is COPY's NULL string. The reader has made unquoted matches Null.
	NullMarker string
	// In ForceNull columns, a Quoted NullMarker or NullIf entry is Null. In
	// ForceNotNull columns, Null is the string NullMarker.
	ForceNull, ForceNotNull []string
	// NullIf lists the values that are Null, compared after trimming. In a
	// delimited file, quoting protects them in string and untyped columns.
	NullIf []string
	// JSON says that Quoted fields are strings as JSON has them, with no unquoted form.
	JSON        bool
	EmptyIsNull bool
	// Trim strips blanks, tabs and no-break spaces. A Bare value of nothing else is Null.
	Trim bool
	// DateOrder is "dmy", "mdy" or empty.
	DateOrder string
	// DateFormat, if not nil, is the only spelling of dates, or if it has no date, of times of day.
	DateFormat *DateFormat
	// YearPivot is the first year that two digits can mean, or 0 for the server's own.
	YearPivot int
	// ProveOrder, if not nil, is called at most once, for the first ambiguous
	// date when there is no DateOrder. It returns the order that the whole file
	// proves, Mixed if it proves both, or "".
	ProveOrder func() (string, error)
	// JudgeOnly refuses numbers and dates as usual, but leaves their spelling,
	// and accepts a date that exists in either order. It prepares for OrderEvidence.
	JudgeOnly bool
	// TimeZone is attached to timestamptz values that have no zone.
	TimeZone string
	// HomeZone is option time_zone even where TimeZone is empty. Its abbreviations win over the server's.
	HomeZone string
	// Text says that the values go to the server as text, so that no encoder will decline a spelling: see Respell.
	Text bool
	// Money is 1.5 as the server writes money. If that is not known, amounts are left as they are.
	Money string
	// Watch asks for a Doubt about values that load, but perhaps not as they were meant.
	Watch bool
	// These say what detection has seen at the front of the file: numbers such as 0,99, and a \N, which had its notice.
	CommaDecimals, NullMarkerTold bool
	// EscapesGuessed says that only the file's name has made its backslashes data.
	EscapesGuessed bool
	// Epoch is the unit of plain numbers in date and timestamp columns: "s", "ms", "us" or empty.
	Epoch string
	// Decimal, Thousands and Currency describe the integer, numeric and float columns.
	Decimal, Thousands string
	Currency           []string
	// TrueValues and FalseValues are further words for boolean columns.
	TrueValues, FalseValues []string
	// ReplaceBad puts U+FFFD for each NUL and invalid byte.
	ReplaceBad bool
	// Encoding is the file's, for messages. Empty means UTF8.
	Encoding string
	// Storable is set when the database's encoding, named by Database, lacks some characters.
	Storable func(r rune) bool
	Database string
	// ByColumn has the rules of the columns that have options of their own.
	ByColumn map[string]Rules
}

// For returns the rules of one column.
func (r Rules) For(column string) Rules {
	own, found := r.ByColumn[column]
	if !found {
		return r
	}
	own.JudgeOnly = r.JudgeOnly
	return own
}

// Normalizer applies Rules to the batches of one file, in order.
// It is not safe for concurrent use.
type Normalizer struct {
	rules   Rules
	columns []batch.Column
	active  []column // those that some rule concerns
	// idle is set when no option is in play, so that ISO dates are all there is to look for.
	idle    bool
	numbers *NumberFormat
	order   *orderState // shared with the Normalizers of single columns
	zone    string      // what is appended to a value that has no zone
	element []byte      // an array element without its escapes

	spellers  []speller
	home      homeZone
	moneyMark string
	farYear   int // a two-digit year that is read as later than this is doubtful
	// doubt is what the last value gave cause for, and doubted what has been said of each column.
	doubt   doubt
	doubted map[columnDoubt]bool
	watch   watch
}

// column is what New decided about one column.
type column struct {
	batch.Column
	by                      *Normalizer // has the column's rules
	forceNull, forceNotNull bool
	quotingProtects         bool // a Quoted value is never one of NullIf
	number                  bool
	words                   bool // it is a boolean with further words
	clock                   bool // it is a time of day with a DateFormat
	money                   bool
	wholeDays               bool // it is a date, and its field a timestamp
	temporal                temporal
}

// New plans the rules for each column. No two columns may share a field.
func New(rules Rules, columns []batch.Column) *Normalizer {
	n := newNormalizer(rules, new(orderState))
	n.columns = columns
	n.idle = true
	for _, source := range columns {
		by := n
		if IsTyped(source) {
			by = newNormalizer(rules.For(source.Name).forTyped(source), n.order)
		} else if _, own := rules.ByColumn[source.Name]; own {
			by = newNormalizer(rules.For(source.Name), n.order)
		}
		c, busy := by.planColumn(source)
		if s, ok := newSpeller(source, &by.rules); ok {
			n.spellers = append(n.spellers, s)
		}
		n.watch.add(source, &by.rules, rules.Watch)
		if busy || c.temporal.base != notTemporal {
			n.active = append(n.active, c)
		}
		n.idle = n.idle && !busy
	}
	return n
}

func newNormalizer(rules Rules, order *orderState) *Normalizer {
	return &Normalizer{
		rules: rules, numbers: NewNumberFormat(rules), order: order, zone: zoneSuffix(rules.TimeZone),
		home: homeZone{name: rules.HomeZone}, moneyMark: moneyMark(rules.Money), farYear: time.Now().UTC().Year() + yearsAhead,
	}
}

// planColumn also reports whether the column needs more than a look at whether its dates are ISO.
func (n *Normalizer) planColumn(source batch.Column) (c column, busy bool) {
	rules := &n.rules
	c = column{
		Column:       source,
		by:           n,
		forceNull:    slices.Contains(rules.ForceNull, source.Name),
		forceNotNull: slices.Contains(rules.ForceNotNull, source.Name),
		number:       n.numbers != nil && isNumberType(source.Type),
		money:        holdsMoney(source.Type) && rules.Money != "" && (!rules.Strict || n.numbers != nil),
		words:        source.Type.Name == "bool" && len(rules.TrueValues)+len(rules.FalseValues) > 0,
		clock:        isClockType(source.Type) && rules.DateFormat.isClock(),
		wholeDays:    source.Type.Name == "date" && strings.HasPrefix(source.Declared, "timestamp"),
	}
	if c.words && rules.blankIsWord() {
		c.forceNotNull = true
	}
	c.quotingProtects = !rules.JSON && !c.forceNull && (source.Type.Name == "" || isStringType(source.Type))
	formatted := rules.DateFormat.HasDate()
	if !rules.Strict || formatted || rules.YearPivot != 0 || rules.DateOrder+rules.Epoch+rules.TimeZone != "" {
		c.temporal = temporalOf(source.Type)
	}
	everywhere := rules.Trim || rules.EmptyIsNull || len(rules.NullIf) > 0
	return c, everywhere || c.forceNull || c.forceNotNull || c.number || c.money || c.words || c.clock || c.wholeDays ||
		c.temporal.nesting != scalar || c.temporal.base == timestamptz && n.zone != "" ||
		c.temporal.base != notTemporal && formatted
}

// Apply normalizes b in place. Each step sees only the rows that the steps
// before it kept, so the fault left in b is that of the earliest bad row,
// and no row is rejected twice.
func (n *Normalizer) Apply(b *batch.Batch) {
	n.order.tolerant = b.Tolerant
	if !b.Clean {
		n.checkText(b)
		b.Sweep()
	}
	n.respellEarly(b)
	if !n.idle || !n.allISO(b) {
		n.applyRules(b)
		b.Sweep()
	}
	if n.rules.Text {
		n.Respell(b)
	}
	n.lookForDoubts(b)
	// Last, since the rules remove characters such as the euro sign.
	if n.rules.Storable != nil {
		n.checkStorable(b)
		b.Sweep()
	}
}

// allISO reports whether every date in b can go on as it is. It is all that most loads run.
func (n *Normalizer) allISO(b *batch.Batch) bool {
	data, fields := b.Data, b.Fields
	for i := range n.active {
		c := &n.active[i]
		field, zoneless := c.Field, c.temporal.base == timestamp
		for _, row := range skipBareISO(data, fields, b.Rows, field) {
			f := fields[int(row.First)+field]
			if f.Kind == batch.Null {
				continue
			}
			if value := data[f.Off : f.Off+f.Len]; !isPlainISO(value) || zoneless && hasOffset(value) {
				return false
			}
		}
	}
	return true
}

func (n *Normalizer) applyRules(b *batch.Batch) {
	for i := range b.Rows {
		fields, seen := b.FieldsOf(i), n.order.seen
		var bad *fault.Error
		for j := range n.active {
			c := &n.active[j]
			f := &fields[c.Field]
			c.by.applyNulls(b, c, f)
			if f.Kind == batch.Null {
				continue
			}
			// A row that is rejected anyway raises no doubt about the file, so look on for a reason.
			if err := c.by.rewrite(b, c, f); err != nil && (bad == nil || b.Tolerates(err)) {
				if bad = err.InColumn(c.Name, b.Value(*f)); !b.Tolerant || !bad.Fatal {
					break
				}
			}
			if c.by.doubt != noDoubt {
				n.raise(b, b.Rows[i].Start, c.Name, c.by.doubt)
				c.by.doubt = noDoubt
			}
		}
		if bad != nil {
			if n.order.seen = seen; !b.Refuse(i, bad) {
				return
			}
		}
	}
}

// rewrite applies the rules of c's type to f, which it leaves alone on failure.
//
// The functions that it calls share a contract: they append the new spelling
// to dst, or append nothing when the value is to stay as it is.
func (n *Normalizer) rewrite(b *batch.Batch, c *column, f *batch.Field) (err *fault.Error) {
	data, value := b.Data, b.Value(*f)
	switch {
	case c.number && f.Kind != batch.Typed:
		data, err = n.appendNumber(data, value, c.Type)
	case c.money && c.Type.Elem != nil:
		data, err = n.appendAmounts(data, value)
	case c.money && f.Kind == batch.Typed:
		data, err = appendMoney(data, value, &NumberFormat{decimal: "."}, n.moneyMark)
	case c.money:
		data, err = appendMoney(data, value, n.numbers, n.moneyMark)
	case c.wholeDays:
		err = checkWholeDay(value)
	case c.temporal.nesting != scalar:
		data, err = n.appendElements(data, value, c.temporal)
	case c.temporal.base != notTemporal:
		data, err = n.appendTemporal(data, value, c.temporal.base)
	case c.words:
		data = n.appendBoolean(data, value, f.Kind)
	case c.clock:
		data, err = n.appendFormatted(data, value, notTemporal)
	}
	if err != nil || len(data) == len(b.Data) || n.rules.JudgeOnly {
		return err
	}
	return adopt(b, f, data)
}

// adopt points f at the value that data has beyond b.Data.
func adopt(b *batch.Batch, f *batch.Field, data []byte) *fault.Error {
	if uint64(len(data)) > math.MaxUint32 {
		return fault.New(fault.LimitExceeded, "record is longer than 4 GiB once its values are rewritten")
	}
	kind := f.Kind
	if kind == batch.Typed && isDigit(data[len(b.Data)]) {
		kind = batch.Quoted // a JSON number has become a date
	}
	*f = b.Adopt(data, kind)
	return nil
}
