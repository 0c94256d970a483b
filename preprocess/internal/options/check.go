package options

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/source"
	"github.com/pgchute/pgchute/scan"
)

// check refuses values that make no sense, alone or together, and settles their spelling.
func (o *Options) check() (err error) {
	if o.Delimiter, err = spellDelimiter(o.Delimiter); err != nil {
		return err
	}
	if o.SkipAfterHeader > 0 && o.Header == nil {
		o.Header = new(true)
	}
	if o.Widths != "" && o.Format == "" {
		o.Format = "fixed"
	}
	if o.Encoding != "" {
		if o.Encoding, err = source.LookupEncoding(o.Encoding); err != nil {
			return err
		}
	}
	if err := o.checkValues(); err != nil {
		return err
	}
	return firstBroken([]rule{
		{!isToken(o.Delimiter) && o.Delimiter != Whitespace,
			"option delimiter must have at most 8 bytes, and no line end"},
		{!isToken(o.Comment), "option comment must have at most 8 bytes, and no line end"},
		{!isCharacter(o.Quote), "option quote must be one ASCII character other than a line end, or empty"},
		{!isCharacter(o.Escape), "option escape must be one ASCII character other than a line end, or empty"},
		{o.MaxRecord > batch.MaxRecord, "option max_record must be at most 1000MB"},
		{o.CopyCompatible && o.Format != "csv" && o.Format != "text", "option copy_compatible needs option format, set to csv or text"},
		{o.CopyCompatible && len(o.NullIf) > 1, "with option copy_compatible, option null_if takes one value: COPY's NULL string"},
		{o.CopyCompatible && len(o.Delimiter) > 1, "with option copy_compatible, option delimiter must be one byte"},
		{o.Format == "text" && o.Quote != nil && *o.Quote != "", "COPY text has no quotes: leave out option quote, or set option format to mysql"},
		{o.Format == "text" && len(o.Delimiter) == 1 && strings.Contains(`\.abcdefghijklmnopqrstuvwxyz0123456789N`, o.Delimiter),
			"in COPY text, option delimiter cannot be a character that escapes use"},
		{o.Format != "" && o.Format != "json" && (o.Root != "" || o.JSONColumn != ""), "option root and option json_column are for JSON only"},
		{(o.Format == "fixed") != (o.Widths != ""), "format fixed needs option widths, and no other format takes it"},
		{o.Format == "fixed" && (o.Delimiter != "" || o.Quote != nil || o.Escape != nil || o.TrailingDelimiter),
			"format fixed has no delimiter, quote or escape"},
		{o.FileColumn != "" && o.FileColumn == o.LineColumn, "option file_column and option line_column must differ"},
		{o.Format != "" && o.Format != "json" && o.Flatten, "option flatten is for JSON only"},
		{o.SkipAfterHeader > 0 && !*o.Header, "option skip_after_header needs a header, but option header is false"},
		{o.SkipAfterHeader > 0 && (o.Format == "json" || o.Root != "" || o.JSONColumn != ""),
			"option skip_after_header is not for JSON, which has no header"},
	})
}

// checkValues is check for the options that a single column may have too.
func (o *Options) checkValues() error {
	if o.DateFormat != "" {
		if _, err := normalize.ParseDateFormat(o.DateFormat); err != nil {
			return err
		}
	}
	_, fixedZone := FixedOffset(o.TimeZone)
	return firstBroken([]rule{
		{!isMark(o.Decimal), "option decimal must be one character, and no digit or sign"},
		{!isMark(o.Thousands), "option thousands must be one character, and no digit or sign"},
		{o.Thousands != "" && o.Thousands == o.Decimal, "option thousands must differ from option decimal"},
		// The server reads CET as a fixed offset, and UTC+3 as three hours west.
		{o.TimeZone != "" && !fixedZone &&
			(!strings.Contains(o.TimeZone, "/") || strings.ContainsAny(o.TimeZone, " \t\r\n\"\\,{}")),
			"option time_zone must be a full name such as Europe/Paris, UTC, or an offset such as +05:30"},
		{o.DateFormat != "" && o.DateOrder+o.Epoch != "",
			"option date_format cannot go with option date_order or option epoch, except for other columns: " +
				"see option column_options"},
		{o.YearPivot != 0 && (o.YearPivot < 1000 || o.YearPivot > 9900),
			"option year_pivot must be a year from 1000 to 9900, such as 1930 for the years 1930 to 2029"},
		{shareWord(o.TrueValues, o.FalseValues), "option true_values and option false_values have a word in common"},
		{shareWord(o.NullIf, slices.Concat(o.TrueValues, o.FalseValues)),
			"option null_if has a word in common with option true_values or option false_values"},
	})
}

// rule is a condition on options, and what to say if it does not hold.
type rule struct {
	broken  bool
	message string
}

func firstBroken(rules []rule) error {
	for _, r := range rules {
		if r.broken {
			return fault.New(fault.BadOption, "%s", r.message)
		}
	}
	return nil
}

func shareWord(a, b []string) bool {
	return slices.ContainsFunc(a, func(word string) bool {
		return slices.ContainsFunc(b, func(other string) bool { return strings.EqualFold(word, other) })
	})
}

func isToken(text string) bool {
	return len(text) <= scan.MaxToken && !strings.ContainsAny(text, "\r\n\x00")
}

func isCharacter(text *string) bool { return text == nil || len(*text) <= 1 && isToken(*text) }

func isMark(text string) bool {
	return utf8.RuneCountInString(text) <= 1 && !strings.ContainsAny(text, "0123456789+-")
}

// FixedOffset returns the seconds east of UTC of a zone written as an ISO offset or as a name of UTC.
func FixedOffset(zone string) (seconds int, ok bool) {
	switch strings.TrimPrefix(strings.ToUpper(zone), "ETC/") {
	case "UTC", "GMT", "Z":
		return 0, true
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, zone); err == nil {
			_, seconds = t.Zone()
			return seconds, max(seconds, -seconds) < 16*3600
		}
	}
	return 0, false
}
