package options

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// entry is one member of an option that is given by column.
type entry struct {
	name   string
	value  any
	isPair bool // it was written as name=value
}

// entriesOf takes an object, or strings that each are name=value or the text of a JSON object.
func entriesOf(value any) (entries []entry, ok bool) {
	if object, isObject := value.(map[string]any); isObject {
		for _, name := range slices.Sorted(maps.Keys(object)) {
			entries = append(entries, entry{name: name, value: object[name]})
		}
		return entries, true
	}
	texts, err := asList(value, false)
	if err != nil {
		return nil, false
	}
	for _, text := range texts {
		more, ok := entriesIn(text)
		if !ok {
			return nil, false
		}
		entries = append(entries, more...)
	}
	return entries, true
}

func entriesIn(text string) ([]entry, bool) {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		name, value, found := strings.Cut(text, "=")
		return []entry{{name, value, true}}, found
	}
	var object map[string]any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&object) != nil {
		return nil, false
	}
	return entriesOf(object)
}
