package options

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// Constants gives some columns one value for every row, in the server's spelling. nil is NULL.
type Constants map[string]*string

// maxConstants bounds the bytes of all constants, since a batch's output holds them once for each row.
const maxConstants = 8 << 10

func (c Constants) checkSize() error {
	size := 0
	for _, value := range c {
		if value != nil {
			size += len(*value)
		}
	}
	if size > maxConstants {
		return fault.New(fault.LimitExceeded, "the values of option constants have more than %d bytes", maxConstants).
			WithHint("Store a large value once, in another table, and load its key instead.")
	}
	return nil
}

// Names returns the columns in the order in which their fields follow a row's own.
func (c Constants) Names() []string {
	if len(c) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(c))
}

func asConstants(value any) (Constants, error) {
	entries, ok := entriesOf(value)
	if !ok {
		return nil, errors.New("an object, or pairs written as column=value")
	}
	constants := Constants{}
	for _, e := range entries {
		if e.name == "" {
			return nil, errors.New("given for columns that have names")
		}
		if _, twice := constants[e.name]; twice {
			return nil, fmt.Errorf("given once for column %q", e.name)
		}
		text, err := constantText(e.value)
		if err != nil {
			return nil, err
		}
		constants[e.name] = text
	}
	return constants, nil
}

// constantText returns a string as it is, and any other value as JSON.
func constantText(value any) (*string, error) {
	switch v := value.(type) {
	case nil:
		return nil, nil //nolint:nilnil // NULL
	case string:
		if !utf8.ValidString(v) || strings.Contains(v, "\x00") {
			return nil, errors.New("UTF-8 without NUL")
		}
		return &v, nil
	case float64:
		if max(v, -v) >= 1<<53 {
			return nil, errors.New("a string where a number has too many digits for a float")
		}
		return new(spelled(v)), nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return nil, errors.New("an object of JSON values")
	}
	return new(strings.TrimSuffix(text.String(), "\n")), nil
}
