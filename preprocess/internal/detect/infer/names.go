package infer

import (
	"maps"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxName is the server's limit on a name, in bytes.
const maxName = 63

var systemColumns = map[string]bool{"tableoid": true, "xmin": true, "cmin": true, "xmax": true, "cmax": true, "ctid": true}

// IsName reports whether a column can be called name, if that is quoted.
func IsName(name string) bool {
	return name != "" && len(name) <= maxName && !systemColumns[name] && utf8.ValidString(name) && !strings.Contains(name, "\x00")
}

// Names turns a header into distinct column names in lower snake_case. They may
// still need quoting, like "order" and "2021".
//
// Headers are matched to columns by their letters and digits, so a name that is
// taken gains underscores. Only where that is not enough is it numbered.
// A long name is cut, as the server would cut it.
func Names(raw []string) []string {
	taken := maps.Clone(systemColumns)
	names, wanted := make([]string, len(raw)), make([]string, len(raw))
	for i, name := range raw {
		wanted[i] = snakeCase(name)
	}
	// Exact matches win when a header is matched, so they choose first.
	for _, exactOnly := range []bool{true, false} {
		for i, name := range wanted {
			if names[i] == "" && name != "" && !taken[name] && (name == raw[i] || !exactOnly) {
				names[i], taken[name] = name, true
			}
		}
	}
	numbered := map[string]int{}
	for i, base := range wanted {
		if names[i] != "" {
			continue
		}
		if base == "" {
			base = "column_" + strconv.Itoa(i+1)
		}
		name := base
		for taken[name] && len(name) < maxName {
			name += "_"
		}
		for taken[name] {
			numbered[base]++
			suffix := "_" + strconv.Itoa(numbered[base]+1)
			name = cut(base, maxName-len(suffix)) + suffix
		}
		names[i], taken[name] = name, true
	}
	return names
}

func snakeCase(raw string) string {
	var name []rune
	runes, gap := []rune(raw), false
	for i, r := range runes {
		// Marks are the vowels of many scripts, and the accents of decomposed text.
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && (!unicode.IsMark(r) || gap || i == 0) {
			gap = true
			continue
		}
		if len(name) > 0 && (gap || startsWord(runes, i)) {
			name = append(name, '_')
		}
		name, gap = append(name, unicode.ToLower(r)), false
	}
	return cut(string(name), maxName)
}

// startsWord finds the capitals that start a word in orderId and HTTPStatus, but not in userIDs.
func startsWord(runes []rune, i int) bool {
	lowerAt := func(j int) bool { return j < len(runes) && unicode.IsLower(runes[j]) }
	if !unicode.IsUpper(runes[i]) {
		return false
	}
	plural := lowerAt(i+1) && runes[i+1] == 's' && !lowerAt(i+2)
	return lowerAt(i-1) || lowerAt(i+1) && !plural && !unicode.IsMark(runes[i-1])
}

// cut shortens name to at most size bytes, between characters.
func cut(name string, size int) string {
	if len(name) <= size {
		return name
	}
	for !utf8.RuneStart(name[size]) {
		size--
	}
	return strings.TrimRight(name[:size], "_")
}
