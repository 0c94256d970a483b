package jsonread

import (
	"maps"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/names"
)

// noColumn takes the place of a column's index.
const noColumn = -1

// route is a node in the tree of rename paths.
type route struct {
	path     string
	renamed  bool // a path ends here
	column   int  // noColumn unless it ends at one that is filled
	children map[string]*route
	below    []int // the filled columns that longer paths through here end at
}

// follow returns the route for a key or an index, or nil. A key that holds
// dots takes several steps.
func (r *route) follow(name []byte) *route {
	for from, i := 0, 0; r != nil && i <= len(name); i++ {
		if i == len(name) || name[i] == '.' {
			r, from = r.children[string(name[from:i])], i+1
		}
	}
	return r
}

// target is what becomes of the value of a top-level key.
type target struct {
	name   string
	column int
	exact  bool   // the column was named exactly, or by rename
	known  bool   // the key is no error, even if it fills no column
	inner  *route // set when rename paths lead into the value

	// These are for Config.Flatten.
	dropped bool               // the key is for a column that is not filled
	members map[string]*target // the nested keys so far, as they are written
}

// mapping decides which keys go to which columns.
type mapping struct {
	index  *names.Index // the filled columns, then the ignored ones
	filled int
	whole  int
	routes route
	// outer has the column of each rename path that starts with ../, if that is filled.
	outer   map[string]int
	flatten bool
}

func newMapping(c Config) (*mapping, *fault.Error) {
	var all []string
	for _, column := range c.Columns {
		all = append(all, column.Name)
	}
	m := &mapping{index: names.NewIndex(append(all, c.Ignore...)), filled: len(c.Columns), whole: noColumn}
	m.outer, m.flatten = map[string]int{}, c.Flatten
	if c.Whole != "" {
		if m.whole, _ = m.index.Find(c.Whole); m.whole < 0 || m.whole >= m.filled {
			return nil, fault.New(fault.UndefinedColumn, "json_column %q is not among the columns to fill", c.Whole).
				WithHint("Set option json_column to the name of a json, jsonb or text column.")
		}
	}
	for _, path := range slices.Sorted(maps.Keys(c.Rename)) {
		name := c.Rename[path]
		column, _ := m.index.Find(name)
		if column < 0 {
			return nil, fault.New(fault.UndefinedColumn, "key %q is renamed to %q, which is not a column", path, name).
				WithHint("Each entry of option rename leads from a key in the file to a column of the table.")
		}
		if column == m.whole {
			return nil, fault.New(fault.BadOption, "key %q is renamed to %q, which takes the whole record", path, name).
				WithHint("Name different columns in option rename and option json_column.")
		}
		if isOuter(path) {
			if _, err := outerPath(c.Root, path); err != nil {
				return nil, err
			}
			if column < m.filled {
				m.outer[path] = column
			}
			continue
		}
		if column >= m.filled {
			column = noColumn
		}
		m.addRoute(path, column)
	}
	return m, nil
}

func (m *mapping) addRoute(path string, column int) {
	r, parts := &m.routes, strings.Split(path, ".")
	for i, part := range parts {
		if r.children == nil {
			r.children = map[string]*route{}
		}
		if r.children[part] == nil {
			r.children[part] = &route{path: strings.Join(parts[:i+1], "."), column: noColumn}
		}
		if column != noColumn {
			r.below = append(r.below, column)
		}
		r = r.children[part]
	}
	r.renamed, r.column = true, column
}

func (m *mapping) resolve(name string) target {
	t := target{name: name, column: noColumn}
	if r := m.routes.follow([]byte(name)); r != nil {
		if t.known = true; r.children != nil {
			t.inner = r
		}
		if r.renamed {
			t.column, t.exact = r.column, true
			t.dropped = r.column == noColumn
			return t
		}
	}
	switch column, exact := m.index.Find(name); {
	case column < 0:
	case column >= m.filled || column == m.whole:
		t.known, t.dropped = true, true
	default:
		t.column, t.exact = column, exact
	}
	return t
}
