// Package fixed divides a line into fields by their widths, which count characters.
//
// It leaves lines, headers, comments and footers to the delimited reader, since they are the same in both.
package fixed

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Limits of option widths.
const (
	maxFields = 10_000
	maxWidth  = 1 << 20
)

// Widths has the characters of each field. It is a string such as "8,20,6", so that it can be compared.
type Widths string

// ParseWidths checks a list of numbers. Its error says what the list should have been.
func ParseWidths(list []string) (Widths, error) {
	if len(list) == 0 || len(list) > maxFields {
		return "", errors.New("a list of 1 to 10000 numbers")
	}
	spelled := make([]string, len(list))
	for i, item := range list {
		width, err := strconv.Atoi(item)
		if err != nil || width < 1 || width > maxWidth {
			return "", errors.New("a list of whole numbers from 1 to 1048576")
		}
		spelled[i] = strconv.Itoa(width)
	}
	return Widths(strings.Join(spelled, ",")), nil
}

// Splitter applies Widths.
type Splitter struct {
	widths []int
	// Total is the characters of a full line.
	Total int
}

// Splitter returns nil if w is empty.
func (w Widths) Splitter() *Splitter {
	if w == "" {
		return nil
	}
	s := &Splitter{}
	for item := range strings.SplitSeq(string(w), ",") {
		width, _ := strconv.Atoi(item) // ParseWidths has checked it
		s.widths = append(s.widths, width)
		s.Total += width
	}
	return s
}

// Count returns the number of fields in a full line.
func (s *Splitter) Count() int { return len(s.widths) }

// Value is the place of a field's value in its line, without the spaces around it.
type Value struct{ Start, End int }

// Line is a line that has been divided.
type Line struct {
	// Values has one for each field that the line reaches.
	Values []Value
	// Missing is how many characters the line lacks.
	Missing int
	// Rest is what follows the last field.
	Rest []byte
}

// Split divides text into line, whose memory it reuses. An invalid byte counts as a character.
func (s *Splitter) Split(line *Line, text []byte, isASCII bool) {
	line.Values = line.Values[:0]
	line.Missing = s.Total
	start := 0
	for _, width := range s.widths {
		if start == len(text) {
			break
		}
		characters := min(width, len(text)-start)
		size := characters
		if !isASCII {
			size, characters = measure(text[start:], width)
		}
		line.Values = append(line.Values, withoutSpaces(text, start, start+size))
		line.Missing -= characters
		start += size
	}
	line.Rest = text[start:]
}

// Fields returns the values of the fields that text reaches.
func (s *Splitter) Fields(text []byte) (fields [][]byte) {
	var line Line
	s.Split(&line, text, false)
	for _, value := range line.Values {
		fields = append(fields, text[value.Start:value.End])
	}
	return fields
}

// measure returns the bytes and the number of the first characters of text, up to most.
func measure(text []byte, most int) (size, characters int) {
	for ; characters < most && size < len(text); characters++ {
		_, length := utf8.DecodeRune(text[size:])
		size += length
	}
	return size, characters
}

func withoutSpaces(text []byte, start, end int) Value {
	for end > start && text[end-1] == ' ' {
		end--
	}
	for start < end && text[start] == ' ' {
		start++
	}
	return Value{start, end}
}
