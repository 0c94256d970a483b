// Package infer chooses column types and names for a file that has no table yet.
//
//	every value --Column.Add--> what they have in common --Column.Type--> SQL type
//
// A type is chosen only if all the values load into it under the same
// normalize.Rules and lose nothing. Whatever is in doubt is text.
// Shape and Fits are lenient instead: they help to tell a header from data.
package infer

import (
	"bytes"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
)

// sqlType is the narrowest type of a value, or of all the values so far.
type sqlType uint8

const (
	noType sqlType = iota // no value yet
	booleanType
	integerType // the three number types widen in this order
	bigintType
	numericType
	dateType // and so do these two
	timestampType
	timestamptzType
	timeType
	uuidType
	jsonbType
	textType
)

var typeNames = [...]string{"text", "boolean", "integer", "bigint", "numeric",
	"date", "timestamp", "timestamptz", "time", "uuid", "jsonb", "text"}

func (t sqlType) isNumber() bool { return t >= integerType && t <= numericType }
func (t sqlType) isLocal() bool  { return t == dateType || t == timestampType }

// join returns the narrowest type that holds the values of both.
func join(a, b sqlType) sqlType {
	if a == noType || a == b || a.isNumber() && b.isNumber() || a.isLocal() && b.isLocal() {
		return max(a, b)
	}
	return textType
}

// sampleRunes is how much of a value Sample shows.
const sampleRunes = 40

// Column gathers what the values of one column have in common.
type Column struct {
	json    bool
	rules   normalize.Rules
	numbers *normalize.NumberFormat
	// spelled is what the values have in common if they are all spelled as the options say, and else textType.
	spelled sqlType

	common    sqlType
	kinds     jsonKind
	notJSONB  bool // jsonb would refuse some value
	symbol    string
	proved    string
	ambiguous bool
	sample    string
	obstacles obstacles
	marks     marks
	plain     []byte // the last number in the server's spelling
}

// NewColumn returns a Column for a file that will be loaded under rules.
func NewColumn(rules normalize.Rules) *Column {
	return &Column{json: rules.JSON, rules: rules, numbers: normalize.NewNumberFormat(rules)}
}

// Add takes the next value, to which trimming and the NULL rules have been applied. It does not keep value.
func (c *Column) Add(value []byte, kind batch.Kind) {
	if kind == batch.Null {
		return
	}
	if c.sample == "" {
		c.sample = shorten(value)
	}
	if c.spelled != textType {
		c.spelled = join(c.spelled, c.typeAsSpelled(value))
	}
	var t sqlType
	if kind == batch.Typed && len(value) > 0 {
		t = c.addJSON(value)
		c.marks.severalWords = true
	} else {
		c.kinds |= jsonString
		if c.common == textType && c.obstacles.words {
			return
		}
		t = c.typeOfText(value, c.json && kind == batch.Quoted)
		c.marks.add(value, t, &c.rules)
		c.obstacles.add(value, t, &c.rules)
	}
	c.common = join(c.common, t)
}

// typeOfText returns the type of a value. JSON has its own numbers and booleans, so its strings are neither.
func (c *Column) typeOfText(value []byte, isJSONString bool) sqlType {
	if !isJSONString {
		if isBoolean(value) {
			return booleanType
		}
		if t := c.typeOfNumber(value); t != noType {
			return t
		}
	}
	if isUUID(value) {
		return uuidType
	}
	return c.typeOfMoment(value)
}

func (c *Column) typeOfMoment(value []byte) sqlType {
	m, ok := c.rules.ReadMoment(value)
	if !ok || !m.Exact {
		return textType
	}
	c.proved, c.ambiguous = normalize.PoolOrders(c.proved, m.Proves), c.ambiguous || m.Ambiguous
	switch {
	case c.proved == normalize.Mixed:
		return textType
	case m.Zoned && !m.HasDate:
		return textType
	case m.Zoned:
		return timestamptzType
	case !m.HasDate:
		return timeType
	case m.HasTime:
		return timestampType
	}
	return dateType
}

// typeOfNumber returns noType if value is not a number at all.
func (c *Column) typeOfNumber(value []byte) sqlType {
	if c.numbers == nil {
		return typeOfPlain(value, false)
	}
	var symbol string
	var ok bool
	if c.plain, symbol, ok = c.numbers.Append(c.plain[:0], value); !ok {
		return noType
	}
	if c.symbol == "" {
		c.symbol = symbol
	}
	// A number column could not tell $5 from €5.
	if symbol != "" && symbol != c.symbol || len(bytes.TrimSpace(value)) != len(value) {
		return textType
	}
	return typeOfPlain(c.plain, false)
}

// Type returns the column's SQL type, going by its own values alone.
func (c *Column) Type() string { return c.TypeGiven("") }

// TypeGiven is Type when the file's columns together prove order, which may be normalize.Mixed.
func (c *Column) TypeGiven(order string) string {
	if c.isSpelled() {
		return typeNames[c.spelled]
	}
	if c.kinds.needJSONB() {
		if c.notJSONB {
			return typeNames[textType]
		}
		return typeNames[jsonbType]
	}
	// A load refuses a file whose date columns disagree.
	proved, ambiguous := c.Order()
	order = normalize.PoolOrders(order, proved)
	if order == "" && ambiguous || order == normalize.Mixed && (ambiguous || proved != "") {
		return typeNames[textType]
	}
	if c.common == booleanType && !c.marks.severalWords {
		return typeNames[textType]
	}
	return typeNames[c.common]
}

// Order returns the order of day and month that the column proves, and whether
// any value needs one. A column that cannot be one of dates gives no evidence.
func (c *Column) Order() (proved string, ambiguous bool) {
	if c.common == textType || c.isSpelled() {
		return "", false
	}
	return c.proved, c.ambiguous
}

// Sample returns the first value that is not NULL or empty, shortened, or "" if there is none.
func (c *Column) Sample() string { return c.sample }

// shorten returns the start of value as text that any database column can hold.
func shorten(value []byte) string {
	runes := bytes.Runes(value[:min(len(value), 4*(sampleRunes+1))])
	short := string(runes[:min(len(runes), sampleRunes)])
	if len(runes) > sampleRunes {
		short += "..."
	}
	return strings.ReplaceAll(short, "\x00", "\ufffd")
}

func isBoolean(v []byte) bool { return isAnyWord(v, "true", "false", "t", "f") }

// isAnyWord compares v with ASCII words, in any case.
func isAnyWord(v []byte, words ...string) bool {
	for _, word := range words {
		// Equal lengths keep out the letters that only Unicode folds to ASCII.
		if len(v) == len(word) && strings.EqualFold(string(v), word) {
			return true
		}
	}
	return false
}

// isUUID accepts only the hyphenated form: 32 bare digits are as likely a hash.
func isUUID(v []byte) bool {
	if len(v) != 36 {
		return false
	}
	for i, b := range v {
		if hyphen := i == 8 || i == 13 || i == 18 || i == 23; hyphen && b != '-' || !hyphen && !isHex(b) {
			return false
		}
	}
	return true
}

func isDigit(b byte) bool { return b-'0' < 10 }
func isHex(b byte) bool   { return isDigit(b) || (b|0x20)-'a' < 6 }
