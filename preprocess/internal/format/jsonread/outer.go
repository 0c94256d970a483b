package jsonread

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// A path in Config.Rename that starts with ../ leads out of the record, to a value around the array of records:
//
//	{"shop": 1, "order": {"id": 7, "items": [...]}}      Root order.items: ../id is 7, and ../../shop is 1
//
// Such a key may follow the array. So before the first record of a top-level value, the stream reads ahead
// until it has seen them all or the value has ended. That much must fit within the record limit.
// A value that needs this is cut into pieces only before its first record, and each boundary carries the values.

// up is the step from an array or object to the one around it.
const up = "../"

// Every row repeats the values. maxOuter bounds one, and maxBatchOuter all their copies in a batch.
const (
	maxOuter      = 64 << 10
	maxBatchOuter = 4 << 20
)

// outerValue is the value that one such path has in the current top-level value.
type outerValue struct {
	key  string // in Config.Rename
	path string // from the top level, with a dot before each part
	text []byte // a copy of its source, or nil if it is missing
}

// outerValues are in the order of their keys.
type outerValues struct {
	list    []outerValue
	missing int
	// changes counts the times that the list was filled, and asked is its value at the last allowsCut.
	changes, asked int

	root string // as a path
	// late says that the search went into the records or past them.
	late bool
	// cutShort says that the data ends where a piece does, and unknown that the search ran into that end.
	cutShort, unknown bool
}

func isOuter(path string) bool { return strings.HasPrefix(path, up) }

// outerPath returns the path from the top level that a key of Config.Rename stands for.
func outerPath(root, key string) (string, *fault.Error) {
	if root == "" {
		return "", fault.New(fault.BadOption, "option rename has the path %q, which needs option root", key).
			WithHint("Set option root to the array of records. Then ../ leads to the object that holds it.")
	}
	path, rest := "."+root, key
	for isOuter(rest) {
		if path == "" {
			return "", fault.New(fault.BadOption, "option rename has the path %q, which leads above the top level", key).
				WithHint("Each ../ goes back by one part of option root, which is %q.", root)
		}
		path = path[:strings.LastIndexByte(path, '.')]
		rest = rest[len(up):]
	}
	return path + "." + rest, nil
}

// newOuterValues returns nil if c has no such path. newMapping refuses those that lead nowhere.
func newOuterValues(c Config) *outerValues {
	o := outerValues{root: "." + c.Root}
	for _, key := range slices.Sorted(maps.Keys(c.Rename)) {
		if !isOuter(key) {
			continue
		}
		if path, err := outerPath(c.Root, key); err == nil {
			o.list = append(o.list, outerValue{key: key, path: path})
		}
	}
	if o.list == nil {
		return nil
	}
	return &o
}

// all returns the values of o, which may be nil.
func (o *outerValues) all() []outerValue {
	if o == nil {
		return nil
	}
	return o.list
}

// find looks for the values in the top-level value at i. It returns false if the scanner has failed.
func (o *outerValues) find(s *scanner, i int) bool {
	for j := range o.list {
		o.list[j].text = nil
	}
	o.missing = len(o.list)
	o.changes++
	o.late = false
	found := o.search(s, i, "", 0) != failed
	o.unknown = !found && o.cutShort && s.at == len(s.data)
	return found || o.unknown
}

// search works like scanner.value for the value with the given path, but stops anywhere once nothing is missing.
func (o *outerValues) search(s *scanner, i int, path string, depth int) (end int) {
	o.late = o.late || path == o.root
	leadsOn := false
	for j := range o.list {
		v := &o.list[j]
		rest, isBelow := strings.CutPrefix(v.path, path)
		if v.text != nil || !isBelow {
			continue
		}
		if leadsOn = leadsOn || strings.HasPrefix(rest, "."); rest != "" {
			continue
		}
		if end = s.value(i, depth); end == len(s.data) { // more digits may follow
			return s.fail(end, moreObject)
		} else if end == failed {
			return failed
		}
		o.late = o.late || strings.HasPrefix(o.root, path+".")
		v.text = bytes.Clone(s.data[i:end])
		o.missing--
	}
	if c := peek(s.data, i); leadsOn && (c == '{' || c == '[') {
		return o.searchItems(s, i, path, depth)
	}
	o.late = o.late || strings.HasPrefix(o.root, path+".")
	return s.value(i, depth)
}

// searchItems is search for the items of an array or object.
func (o *outerValues) searchItems(s *scanner, i int, path string, depth int) int {
	closer := s.data[i] + closerOffset
	if i = skipBlanks(s.data, i+1); peek(s.data, i) == closer {
		return i + 1
	}
	for index := 0; ; index++ {
		name := strconv.Itoa(index)
		if closer == '}' {
			end, value := s.key(i)
			if value == failed {
				return failed
			}
			name, i = keyName(s.data[i+1:end-1]), value
		}
		if i = o.search(s, i, path+"."+name, depth+1); i == failed || o.missing == 0 {
			return i
		}
		switch i = skipBlanks(s.data, i); peek(s.data, i) {
		case closer:
			return i + 1
		case ',':
			i = skipBlanks(s.data, i+1)
		default:
			return s.fail(i, commaOr(closer))
		}
	}
}

// stored returns the values by key, for Config.Nesting.
func (o *outerValues) stored() map[string][]byte {
	texts := map[string][]byte{}
	for _, v := range o.all() {
		if v.text != nil {
			texts[v.key] = v.text
		}
	}
	return texts
}

// restore is the opposite of stored.
func (o *outerValues) restore(texts map[string][]byte) {
	for i := range o.all() {
		o.list[i].text = texts[o.list[i].key]
		o.changes++
	}
}

// maxStoredOuter bounds the values that a boundary carries, as it is stored and goes on a command line.
const maxStoredOuter = 4 << 10

// allowsCut reports whether a piece may end before the current record. It must be asked about every record.
func (o *outerValues) allowsCut() bool {
	if o == nil {
		return true
	}
	isFirst := o.asked != o.changes
	o.asked = o.changes
	size := 0
	for _, v := range o.list {
		size += len(v.text)
	}
	return (isFirst || !o.late) && size <= maxStoredOuter
}

// outerField is an outerValue as its column takes it.
type outerField struct {
	key    string
	column int
	field  batch.Field // in the current batch
	err    *fault.Error
}

// outerFields converts the values once for each batch and top-level value, since all their rows can share them.
type outerFields struct {
	list []outerField
	// current is outerValues.changes when the list was made, or 0 in a new batch.
	current int
	bytes   int // that the rows of the batch have taken
	scanner *scanner
}

// addOuter puts the outer values among the fields of a record. If it cannot, it refuses the record.
func (r *reader) addOuter(b *batch.Batch, fields []batch.Field, record span) bool {
	values := r.stream.framer.outer
	if values.unknown {
		err := fault.New(fault.FileChanged, "the chunk ends before the values around its records")
		r.stream.abort(b, record.start, err)
		return false
	}
	if r.outer.current != values.changes {
		r.outer.current = values.changes
		r.convertOuter(b, values)
	}
	for _, o := range r.outer.list {
		err := o.err
		if name := r.columns[o.column].name; r.binder.slots[o.column].end != 0 && !r.ignoreExtra {
			err = fault.New(fault.BadFormat, "the record has a key for column %q, which option rename fills from %q",
				name, o.key).WithHint(
				"Send the key to another column with option rename, or set option extra_fields to ignore.")
		}
		if err != nil {
			r.stream.refuse(b, record, record.start, new(*err))
			return false
		}
		fields[o.column] = o.field
		r.outer.bytes += int(o.field.Len)
	}
	return true
}

func (r *reader) convertOuter(b *batch.Batch, values *outerValues) {
	r.outer.list = r.outer.list[:0]
	if r.outer.scanner == nil {
		r.outer.scanner = new(scanner)
	}
	for _, v := range values.list {
		at, isFilled := r.binder.mapping.outer[v.key]
		if !isFilled || v.text == nil {
			continue
		}
		if len(v.text) > maxOuter {
			err := fault.New(fault.LimitExceeded, "the value at %q is longer than %d bytes", v.key, maxOuter).
				WithHint("Every row would repeat it. Pick a value within it by a longer path in option rename.")
			r.outer.list = append(r.outer.list, outerField{key: v.key, column: at, err: err.AsFatal()})
			continue
		}
		// The source is no longer in the batch, so it is converted in one of its own.
		own := batch.Batch{Data: slices.Clip(v.text)}
		r.outer.scanner.data = own.Data
		c := converter{scanner: r.outer.scanner, replaceBad: r.converter.replaceBad}
		col := r.columns[at]
		col.decoded.start = -1
		f := c.field(&own, &col, c.rescan(0))
		o := outerField{key: v.key, column: at, field: b.Adopt(append(b.Data, own.Value(f)...), f.Kind)}
		if c.err != nil {
			o.err = c.err.InColumn(col.name, v.text)
		}
		for _, other := range r.outer.list {
			if other.column == at {
				o.err = twoKeys(other.key, v.key, col.name)
			}
		}
		r.outer.list = append(r.outer.list, o)
	}
}
