package jsonread

import (
	"strconv"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// recordSeparator starts each value of a JSON text sequence (RFC 7464).
const recordSeparator = 0x1E

// step is what the framer is to read next.
type step uint8

const (
	atValue     step = iota
	atFirstItem      // an item or the closing bracket
	atKey
	atColon
	atComma // a comma or the closing bracket
	inKey
	inString
)

// place is where a value stands in relation to the array of records.
type place struct {
	onPath bool
	// rest is the path still to follow, with a dot before each part. On the
	// path and with none left, the value is the array of records.
	rest string
}

// child returns the place of the item with the given key or index. Comparing
// text, rather than parts, lets a key hold dots.
func (p place) child(name string) place {
	rest, ok := strings.CutPrefix(p.rest, "."+name)
	return place{ok && (rest == "" || rest[0] == '.'), rest}
}

func (p place) isRecords() bool { return p.onPath && p.rest == "" }

// level is an open array or object around the records, or beside them.
type level struct {
	place
	closer byte
	index  int // of the next element
}

// framer finds where records start. It checks all that is not a record, and
// can stop between any two tokens or within a string, so none of that is held.
type framer struct {
	wrapped bool // records are elements of an array, rather than top-level values
	root    string
	outer   *outerValues // nil unless a path leads out of the records

	open  []level
	step  step
	place place // of the next value in an object
	found bool  // the current top-level value has shown its array of records
	// metArray says that the path to the records has led to an array before its end.
	metArray bool
}

// event is why framer.next returned.
type event uint8

const (
	sawRecord  event = iota // a record starts at the offset
	sawEnd                  // the data is used up
	sawFailure              // the scanner failed; the offset is where to try again
)

// next reads from i, which is where it last stopped or the end of the record
// that it found. An error concerns the byte at the returned offset.
func (f *framer) next(s *scanner, i int) (int, event, *fault.Error) {
	data := s.data
	for {
		if f.step == inKey || f.step == inString {
			if i = s.restOfString(i); i == failed {
				return s.resume, sawFailure, nil
			}
			if f.step == inKey {
				f.step = atColon
			} else {
				f.step = atComma
			}
		}
		if i = skipBlanks(data, i); i == len(data) {
			return i, sawEnd, nil
		}
		var end int
		var err *fault.Error
		switch {
		case len(f.open) > 0:
			if f.step == atValue && f.top().isRecords() {
				return i, sawRecord, nil
			}
			end, err = f.token(s, i)
		case data[i] == recordSeparator:
			end = i + 1
		case f.wrapped:
			end, err = f.topLevel(s, i)
		default:
			return i, sawRecord, nil
		}
		if end == failed || err != nil {
			return i, sawFailure, err
		}
		i = end
	}
}

// passRecord notes that the record which next found has been read.
func (f *framer) passRecord() { f.step = atComma }

func (f *framer) top() *level { return &f.open[len(f.open)-1] }

func (f *framer) topLevel(s *scanner, i int) (int, *fault.Error) {
	p := place{onPath: true}
	if f.root != "" {
		p.rest = "." + f.root
	}
	f.found = false
	if c := s.data[i]; p.rest != "" && c != '{' && c != '[' && startsValue(c) {
		return failed, f.missingRoot()
	}
	if f.outer != nil && !f.outer.find(s, i) {
		return failed, nil
	}
	return f.value(s, i, p)
}

// token reads one token within an open array or object.
func (f *framer) token(s *scanner, i int) (int, *fault.Error) {
	top, c := f.top(), s.data[i]
	switch f.step {
	case atFirstItem, atComma:
		if c == top.closer {
			f.open, f.step = f.open[:len(f.open)-1], atComma
			if len(f.open) == 0 && !f.found {
				return failed, f.missingRoot()
			}
			return i + 1, nil
		}
		if f.step == atComma {
			if c != ',' {
				return s.fail(i, commaOr(top.closer)), nil
			}
			i++
		}
		if f.step = atValue; top.closer == '}' {
			f.step = atKey
		}
		return i, nil
	case atKey:
		if c != '"' {
			return s.fail(i, aKey), nil
		}
		if !top.onPath {
			f.step, f.place = inKey, place{}
			return i + 1, nil
		}
		end := s.restOfString(i + 1)
		if end != failed {
			f.step, f.place = atColon, top.child(keyName(s.data[i+1:end-1]))
		}
		return end, nil
	case atColon:
		if c != ':' {
			return s.fail(i, aColon), nil
		}
		f.step = atValue
		return i + 1, nil
	}
	if top.closer == '}' {
		return f.value(s, i, f.place)
	}
	var p place
	if top.onPath {
		p = top.child(strconv.Itoa(top.index))
	}
	depth := len(f.open)
	end, err := f.value(s, i, p)
	if end != failed {
		f.open[depth-1].index++
	}
	return end, err
}

// value reads the first token of a value that is not a record.
func (f *framer) value(s *scanner, i int, p place) (int, *fault.Error) {
	c := s.data[i]
	if p.isRecords() && startsValue(c) {
		if err := f.checkRecords(c); err != nil {
			return failed, err
		}
		f.found = true
	}
	f.metArray = f.metArray || c == '[' && p.onPath && !p.isRecords()
	switch c {
	case '{', '[':
		if len(f.open) == maxDepth {
			return s.fail(i, lessNesting), nil
		}
		f.open, f.step = append(f.open, level{place: p, closer: c + closerOffset}), atFirstItem
		return i + 1, nil
	case '"':
		f.step = inString
		return i + 1, nil
	}
	end := s.bare(i)
	if end == len(s.data) { // more digits may follow
		return s.fail(end, aDigit), nil
	}
	if end != failed {
		f.step = atComma
	}
	return end, nil
}

func startsValue(c byte) bool { return isDigit(c) || strings.IndexByte(`{["-tfn`, c) >= 0 }

// checkRecords judges the value, starting with c, that should hold the records.
func (f *framer) checkRecords(c byte) *fault.Error {
	switch {
	case f.found:
		return fault.New(fault.BadFormat, "root path %q occurs twice in one JSON value", f.root)
	case c == '[':
		return nil
	case c == 'n' && f.outer != nil: // a parent with no children, as many programs write it
		return nil
	case f.root == "":
		return fault.New(fault.BadFormat, "expected an array of records, found %s", kindOf(c)).
			WithHint("A file must hold either arrays of records or records on their own, not both.")
	}
	return fault.New(fault.BadFormat, "root path %q leads to %s, not an array", f.root, kindOf(c)).
		WithHint("Set option root to the path of the array that holds the records.")
}

func (f *framer) missingRoot() *fault.Error {
	err := fault.New(fault.BadFormat, "root path %q is not in the JSON value that ends here", f.root)
	if f.metArray {
		return err.WithHint("Option root can take one element of an array on its way, by number, but not all. " +
			"For all, first write each element on a line of its own.")
	}
	return err.WithHint(
		"Set option root to the keys that lead to the array of records, spelled exactly and joined by dots.")
}
