// Package values makes the text values on which the binary lane is compared
// with the server's own parsers.
package values

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Case is a column type and values for it, as they are once a file's quoting
// is removed. All are UTF-8 without NUL, and none stands for NULL.
type Case struct {
	Name string
	// Setup is SQL that creates Type, or empty. No two cases create the same name.
	Setup string
	Type  string
	// Ordinary values are valid on every supported server, and the binary lane
	// must accept them if it knows the session's zone from 1900 to 2100, and array_nulls is on.
	Ordinary []string
	// Odd values may be invalid, or mean different things on different servers.
	// One that the binary lane accepts must store what text stores, or fail as text does.
	Odd []string
}

// Cases returns the same cases for the same seed.
func Cases(seed uint64) []Case {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	return slices.Concat(
		g.numberCases(), g.stringCases(), g.timeCases(), g.intervalCases(), g.addressCases(), g.arrayCases())
}

// ExtensionSchema is where ExtensionCases expects the extensions vector and postgis.
const ExtensionSchema = `"Other Schema"`

// ExtensionCases is Cases for the types of extensions that do not come with the server.
func ExtensionCases(seed uint64) []Case {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	return slices.Concat(g.vectorCases(), g.geometryCases())
}

// perCase is the number of generated values of each kind in a case.
const perCase = 200

type generator struct{ *rand.Rand }

// family is the spellings that several column types share.
type family struct {
	ordinary func() string
	always   []string // ordinary too
	odd      []string
	alphabet string // what mutations insert
}

// with returns f with other ordinary values. Its own, which the narrower type
// may refuse, become odd.
func (f family) with(ordinary func() string) family {
	odd := slices.Concat(f.odd, f.always)
	for range perCase / 4 {
		odd = append(odd, f.ordinary())
	}
	return family{ordinary: ordinary, odd: odd, alphabet: f.alphabet}
}

func (g generator) newCase(name, sqlType string, f family) Case {
	c := Case{Name: name, Type: sqlType, Ordinary: slices.Clone(f.always), Odd: slices.Clone(f.odd)}
	for range perCase {
		c.Ordinary = append(c.Ordinary, f.ordinary())
	}
	seeds := slices.Concat(c.Ordinary, c.Odd)
	for range perCase {
		c.Odd = append(c.Odd, g.mutate(g.pick(seeds...), f.alphabet))
	}
	return c
}

// newDomain makes a case of a domain that is named after it.
func (g generator) newDomain(name, definition string, f family) Case {
	c := g.newCase(name, name, f)
	c.Setup = fmt.Sprintf("CREATE DOMAIN %s AS %s", name, definition)
	return c
}

// mutate inserts, replaces or removes a character or two, or cuts s short.
func (g generator) mutate(s, alphabet string) string {
	runes, letters := []rune(s), []rune(alphabet)
	for range g.between(1, 2) {
		i, letter := g.IntN(len(runes)+1), letters[g.IntN(len(letters))]
		switch kind := g.IntN(10); {
		case kind < 3 || i == len(runes):
			runes = slices.Insert(runes, i, letter)
		case kind < 7:
			runes[i] = letter
		case kind < 9:
			runes = slices.Delete(runes, i, i+1)
		default:
			runes = runes[:i]
		}
	}
	return string(runes)
}

func (g generator) pick(from ...string) string { return from[g.IntN(len(from))] }

func (g generator) between(low, high int) int { return low + g.IntN(high-low+1) }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// digits returns low to high digits, often with runs of those that carry or vanish.
func (g generator) digits(low, high int) string {
	alphabet := g.pick("0123456789", "0123456789", "0001", "99995")
	var b strings.Builder
	for range g.between(low, high) {
		b.WriteByte(alphabet[g.IntN(len(alphabet))])
	}
	return b.String()
}

// pad sometimes puts blanks around s.
func (g generator) pad(s string) string {
	if g.oneIn(10) {
		return g.pick("", " ", "  ", "\t") + s + g.pick("", " ", "\t", "\r\n")
	}
	return s
}

// list splits s at each vertical bar.
func list(s string) []string { return strings.Split(s, "|") }
