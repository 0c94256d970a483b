package normalize

import (
	"bytes"
	"encoding/binary"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

const (
	dateMask = 0xFF_F0F0_FF_F0F0F0F0 // little-endian "dddd-dd-"
	dateBits = 0x2D_3030_2D_30303030
	timeMask = 0xF0F0_FF_F0F0_FF_F0F0 // "dd:dd:dd"
	timeBits = 0x3030_3A_3030_3A_3030
)

// skipBareISO returns rows from the first whose field is not NULL or 2021-03-04, alone or with 10:00:00 or 10:00:00+00.
// It is isPlainISO for the commonest spellings, without a call for each.
func skipBareISO(data []byte, fields []batch.Field, rows []batch.Row, field int) []batch.Row {
	for i := range rows {
		switch f := &fields[int(rows[i].First)+field]; f.Len {
		case 10:
			if word(data[f.Off:][:8])&dateMask == dateBits {
				continue
			}
		case 19:
			v := data[f.Off:][:19]
			if word(v)&dateMask == dateBits && word(v[11:])&timeMask == timeBits && (v[10] == ' ' || v[10] == 'T') {
				continue
			}
		case 22:
			v := data[f.Off:][:22]
			if word(v)&dateMask == dateBits && word(v[11:])&timeMask == timeBits && v[10] == ' ' && string(v[19:]) == "+00" {
				continue
			}
		case 0:
			if f.Kind == batch.Null {
				continue
			}
		}
		return rows[i:]
	}
	return nil
}

// hasOffset reports whether a value for which isPlainISO holds ends like +01, +0100 or +01:00.
func hasOffset(v []byte) bool {
	n := len(v)
	return n > 21 && (isSign(v[n-3]) || isSign(v[n-5]) || isSign(v[n-6]))
}

// isPlainISO reports whether v is 2021-03-04, alone or with 10:00:00 and then
// no more than a fraction and a numeric zone or Z. It tests only enough to rule
// out the spellings that need work: whether v is valid is for the server to say.
func isPlainISO(v []byte) bool {
	const letters = 0xC0C0C0C0_C0C0C0C0 // bits that no digit or punctuation mark has
	if len(v) < 10 || word(v)&dateMask != dateBits {
		return false
	}
	if len(v) < 19 {
		return len(v) == 10
	}
	if word(v[11:])&timeMask != timeBits || v[10] != ' ' && v[10] != 'T' {
		return false
	}
	if len(v) == 19 {
		return true
	}
	if v[19] == ',' || v[19] == ':' || len(v) > 35 {
		return false
	}
	if v[len(v)-1] == 'Z' {
		v = v[:len(v)-1]
	}
	// Two words, which may overlap, cover all that follows the seconds.
	last := len(v) - 8
	return (word(v[min(19, last):])|word(v[last:]))&letters == 0
}

func word(v []byte) uint64 { return binary.LittleEndian.Uint64(v) }

// appendTemporal rewrites one date, timestamp or timestamptz.
func (n *Normalizer) appendTemporal(dst, value []byte, base baseType) ([]byte, *fault.Error) {
	if n.rules.DateFormat.HasDate() {
		return n.appendFormatted(dst, value, base)
	}
	zone := ""
	if base == timestamptz {
		zone = n.zone
	}
	if isPlainISO(value) {
		if base == timestamp && hasOffset(value) && !isZeroOffset(value) {
			n.doubt = droppedZone
		}
		if zone == "" || len(value) > 19 && bytes.ContainsAny(value[19:], "+-Z") {
			return dst, nil
		}
		return append(append(dst, value...), zone...), nil
	}
	if n.rules.Epoch != "" {
		if number, ok := parseDecimal(value); ok {
			if s := (stamp{}); len(number.whole) == 14 && !n.rules.Strict && s.parse(value) && s.valid() && s.year >= 1900 && s.year < 2200 {
				n.doubt = countedDigits
			}
			return appendEpoch(dst, &number, n.rules.Epoch, base)
		}
	}
	var s stamp
	if s.parse(value) {
		s.pivot(n.rules.YearPivot)
		n.weighStamp(&s, base)
		if n.mayRewrite(&s) {
			return n.appendStamp(dst, &s, zone)
		}
	}
	found := survey(value)
	if err := n.refusal(value, &found, base); err != nil {
		return dst, err
	}
	if zone == "" || !found.wantsZone() {
		return dst, nil
	}
	// Should the survey have missed a zone, the server refuses a value with two.
	return append(append(dst, value...), zone...), nil
}

func isZeroOffset(v []byte) bool {
	return len(bytes.Trim(v[bytes.LastIndexAny(v, "+-")+1:], "0:")) == 0
}

// weighStamp settles an abbreviation that option time_zone explains, and notes what is doubtful about s.
func (n *Normalizer) weighStamp(s *stamp, base baseType) {
	if n.rules.Strict {
		return
	}
	abbreviated := base == timestamptz && s.zone.kind == namedZone && !n.home.resolve(s)
	switch {
	case abbreviated && hasSeveralMeanings(s.zone.text):
		n.doubt = ambiguousZone
	case base == timestamp && (s.zone.kind == namedZone || s.zone.offset != 0):
		n.doubt = droppedZone
	case s.shortYear:
		n.doubtFarYear(s.year)
	}
}

// doubtFarYear takes the year that two digits were read as.
func (n *Normalizer) doubtFarYear(year int) {
	if n.rules.YearPivot == 0 && !n.rules.Strict && year > n.farYear {
		n.doubt = farYear
	}
}

// mayRewrite reports whether s is ours to rewrite or refuse. The others stay as
// they are, so that the server's error, if any, shows what the file has.
func (n *Normalizer) mayRewrite(s *stamp) bool {
	switch {
	case s.shortYear && n.rules.YearPivot != 0:
		return true
	case n.rules.Strict:
		return s.layout == yearLast && s.sep != 0 && n.rules.DateOrder != ""
	case s.layout == yearLast || s.shortYear:
		return true
	}
	return s.valid() && s.clock.valid() && (s.zone.kind != namedZone || s.clock.foreign)
}

// appendStamp appends s in ISO spelling, and zone if s has none of its own.
func (n *Normalizer) appendStamp(dst []byte, s *stamp, zone string) ([]byte, *fault.Error) {
	if !s.clock.valid() {
		return dst, fault.New(fault.BadDatetime, "time of day does not exist")
	}
	day := s.civil
	if s.layout == yearLast {
		var err *fault.Error
		if day, err = n.resolve(s); err != nil {
			return dst, err
		}
	} else if !day.valid() {
		return dst, noSuchDate(s, "")
	}
	dst = day.appendISO(dst)
	if s.hasClock || s.zone.kind == offsetZone {
		dst = s.clock.appendISO(append(dst, ' '))
	}
	if n.rules.Strict {
		dst = s.zone.appendAsWritten(dst)
	} else {
		dst = s.zone.appendISO(dst)
	}
	if s.zone.kind == noZone {
		dst = append(dst, zone...)
	}
	return dst, nil
}

// refusal returns the fault of a value that was not understood, if the server might misread it.
func (n *Normalizer) refusal(value []byte, found *findings, base baseType) *fault.Error {
	if n.rules.Strict {
		if n.rules.DateOrder == "" || found.monthName || !found.dependsOnDateStyle() {
			return nil
		}
	} else if isSerial(value) {
		return fault.New(fault.BadDatetime, "a plain number is not a date").WithHint("%s", adviseNumberAsDate(value))
	}
	switch {
	case found.dependsOnDateStyle():
		return fault.New(fault.BadDatetime, "date is in a form whose day, month and year cannot be told apart").
			WithHint("Write it like 2021-03-04 10:00:00, or like 04/03/2021 10:00:00 with option date_order.")
	case found.lostMeridiem && base != date:
		return fault.New(fault.BadDatetime, "AM or PM is joined to an offset, which PostgreSQL would read as the name of a time zone").
			WithHint("Write the value like 2021-03-04 22:00:00-05:00.")
	case found.posixZone && base == timestamptz:
		return fault.New(fault.BadDatetime, "time zone has an offset after a name, which PostgreSQL would read with the opposite sign").
			WithHint("Write the offset alone, like +01:00, or give option copy_compatible to get PostgreSQL's reading.")
	}
	return nil
}

// isSerial reports whether value is a count of seconds or days. The server
// reads a few of those as dates: 1609451201 is in the year 160945, and
// 44259.125 is day 125 of the year 44259. ISO's 20210304 and 2021.063 are not counts.
func isSerial(value []byte) bool {
	d, ok := parseDecimal(value)
	return ok && len(d.whole) > 4 && (len(d.whole) != 8 || len(d.fraction) > 0)
}
