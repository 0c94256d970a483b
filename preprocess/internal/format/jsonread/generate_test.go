package jsonread

import (
	"math/rand/v2"
	"strings"
)

// generator writes valid JSON in every spelling that the grammar allows.
type generator struct {
	*rand.Rand
	blanks  []string
	unicode bool // use \u escapes
}

func newGenerator(seed uint64, oneLine, unicode bool) generator {
	g := generator{rand.New(rand.NewPCG(seed, 7)), list{"", "", "", " ", "\t "}, unicode}
	if !oneLine {
		g.blanks = append(g.blanks, "\n", "\r\n  ", "\r")
	}
	return g
}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) spaced(text string) string {
	return g.pick(g.blanks...) + text + g.pick(g.blanks...)
}

func (g generator) str() string {
	text := `"`
	for range g.IntN(8) {
		text += g.pick("a", "plain words", "é", "😀", "}", "{", "]", ",", ":", "u", "#!", `\"`, `\\`, `\/`, `\n`, `\t`, `\b`, strings.Repeat("x", 61))
		if g.unicode && g.IntN(5) == 0 {
			text += g.pick(`\u00e9`, `\u0022`, `\uD83D\ude00`, `\ud800`, `\udc00`, `\u0000`, `\\u0000`)
		}
	}
	return text + `"`
}

func (g generator) number() string {
	return g.pick("", "-") + g.pick("0", "7", "120", "18446744073709551616") +
		g.pick("", "", ".0", ".10", ".00025") + g.pick("", "", "e2", "E-1", "e+05")
}

func (g generator) value(depth int) string {
	switch n := g.IntN(8); {
	case n == 0:
		return g.pick("true", "false", "null")
	case n <= 2:
		return g.number()
	case n <= 5 || depth == 0:
		return g.str()
	case n == 6:
		return g.object(depth - 1)
	}
	items := make(list, g.IntN(4))
	for i := range items {
		items[i] = g.spaced(g.value(depth - 1))
	}
	return "[" + g.spaced(strings.Join(items, ",")) + "]"
}

// object has each key at most once, mostly in the same order.
func (g generator) object(depth int) string {
	var members list
	for _, key := range (list{"a", "b", "doc", "a_key_longer_than_two_words", "other", ""}) {
		if g.IntN(4) > 0 {
			members = append(members, g.spaced(`"`+key+`"`)+":"+g.spaced(g.value(depth)))
		}
	}
	if g.IntN(4) == 0 {
		g.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	}
	return "{" + g.spaced(strings.Join(members, ",")) + "}"
}

func (g generator) records(n int) list {
	all := make(list, n)
	for i := range all {
		all[i] = g.object(2)
	}
	return all
}
