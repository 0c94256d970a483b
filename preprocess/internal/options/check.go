package options

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/source"
	"github.com/pgchute/pgchute/scan"
)

// check refuses values that make no sense, alone or together, and settles their spelling.
func (o *Options) check() (err error) {
	if o.Delimiter == `\t` || strings.EqualFold(o.Delimiter, "tab") {
		o.Delimiter = "\t"
	}
	if o.Encoding != "" {
		if o.Encoding, err = source.LookupEncoding(o.Encoding); err != nil {
			return err
		}
	}
	_, fixedZone := FixedOffset(o.TimeZone)
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{!isToken(o.Delimiter), "option delimiter must have at most 8 bytes, and no line end"},
		{!isToken(o.Comment), "option comment must have at most 8 bytes, and no line end"},
		{!isCharacter(o.Quote), "option quote must be one ASCII character other than a line end, or empty"},
		{!isCharacter(o.Escape), "option escape must be one ASCII character other than a line end, or empty"},
		{o.MaxRecord > batch.MaxRecord, "option max_record must be at most 1000MB"},
		{!isMark(o.Decimal), "option decimal must be one character, and no digit or sign"},
		{!isMark(o.Thousands), "option thousands must be one character, and no digit or sign"},
		{o.Thousands != "" && o.Thousands == o.Decimal, "option thousands must differ from option decimal"},
		// The server reads CET as a fixed offset, and UTC+3 as three hours west.
		{o.TimeZone != "" && !fixedZone && (!strings.Contains(o.TimeZone, "/") || strings.ContainsAny(o.TimeZone, " \t\r\n\"\\,{}")),
			"option time_zone must be a full name such as Europe/Paris, UTC, or an offset such as +05:30"},
		{o.CopyCompatible && o.Format != "csv" && o.Format != "text", "option copy_compatible needs option format, set to csv or text"},
		{o.CopyCompatible && len(o.NullIf) > 1, "with option copy_compatible, option null_if takes one value: COPY's NULL string"},
		{o.CopyCompatible && len(o.Delimiter) > 1, "with option copy_compatible, option delimiter must be one byte"},
		{o.Format == "text" && o.Quote != nil && *o.Quote != "", "COPY text has no quotes: leave out option quote, or set option format to mysql"},
		{o.Format == "text" && len(o.Delimiter) == 1 && strings.Contains(`\.abcdefghijklmnopqrstuvwxyz0123456789N`, o.Delimiter),
			"in COPY text, option delimiter cannot be a character that escapes use"},
		{o.Format != "" && o.Format != "json" && (o.Root != "" || o.JSONColumn != ""), "option root and option json_column are for JSON only"},
		{o.FileColumn != "" && o.FileColumn == o.LineColumn, "option file_column and option line_column must differ"},
	} {
		if rule.broken {
			return fault.New(fault.BadOption, "%s", rule.message)
		}
	}
	return nil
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
