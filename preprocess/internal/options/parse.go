package options

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format/fixed"
	"github.com/pgchute/pgchute/preprocess/internal/names"
)

// Parse checks options given as decoded JSON. Any value may also be a string,
// as on a command line, and nil leaves an option unset.
func Parse(given map[string]any) (Options, error) {
	var o Options
	if err := o.setAll(given); err != nil {
		return o, err
	}
	if err := o.check(); err != nil {
		return o, err
	}
	return o, o.checkColumns()
}

func (o *Options) setAll(given map[string]any) error {
	specs := allSpecs()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		i := slices.IndexFunc(specs, func(s Spec) bool { return s.Name == name })
		if i < 0 {
			return Unknown(name)
		}
		if given[name] == nil {
			continue
		}
		if err := set(reflect.ValueOf(o).Elem().Field(i), specs[i], given[name]); err != nil {
			shown, _ := json.Marshal(given[name])
			return fault.New(fault.BadOption, "option %s must be %v, not %s", name, err, shown)
		}
	}
	return nil
}

// Unknown is the refusal of an option that does not exist.
func Unknown(name string) *fault.Error {
	var known []string
	for _, spec := range Specs() {
		known = append(known, spec.Name)
	}
	nearest := names.Nearest(name, known)
	if nearest == "" {
		return fault.New(fault.BadOption, "unknown option %q", name).
			WithHint("The manual lists the read options, and so does pgchute load --help.")
	}
	return fault.New(fault.BadOption, "unknown option %q: did you mean %s?", name, nearest).WithHint("The nearest is option %s.", nearest)
}

// set stores value in field. Its error says what the value should have been.
func set(field reflect.Value, spec Spec, value any) error {
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	var parsed any
	var err error
	switch field.Interface().(type) {
	case bool:
		parsed, err = asBool(value)
	case string:
		parsed, err = asString(value, spec.Values)
	case int:
		parsed, err = asCount(value)
	case Size:
		parsed, err = asSize(value)
	case []string:
		parsed, err = asList(value, spec.Kind == NameList)
	case fixed.Widths:
		parsed, err = asWidths(value)
	case Constants:
		parsed, err = asConstants(value)
	case Types:
		parsed, err = asTypes(value)
	case ColumnOptions:
		parsed, err = asColumnOptions(value)
	default:
		parsed, err = asMapping(value)
	}
	if err == nil {
		field.Set(reflect.ValueOf(parsed))
	}
	return err
}

func asBool(value any) (bool, error) {
	switch strings.ToLower(fmt.Sprint(value)) {
	case "true", "t", "on", "yes", "1":
		return true, nil
	case "false", "f", "off", "no", "0":
		return false, nil
	}
	return false, errors.New("true or false")
}

func asString(value any, allowed []string) (string, error) {
	text, ok := value.(string)
	if len(allowed) > 0 {
		if text = strings.ToLower(text); !slices.Contains(allowed, text) {
			return "", errors.New("one of " + strings.Join(allowed, ", "))
		}
	}
	if !ok {
		return "", errors.New("a string")
	}
	return text, nil
}

// spelled returns a scalar as text, with no exponent.
func spelled(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

func asCount(value any) (int, error) {
	n, err := strconv.Atoi(spelled(value))
	if err != nil || n < 0 {
		return 0, errors.New("a whole number, 0 or more")
	}
	return n, nil
}

func asSize(value any) (Size, error) {
	text := strings.ToLower(spelled(value))
	digits := strings.TrimRight(text, " kmgib")
	shift, known := map[string]int{
		"": 0, "b": 0, "k": 10, "kb": 10, "kib": 10, "m": 20, "mb": 20, "mib": 20, "g": 30, "gb": 30, "gib": 30,
	}[strings.TrimSpace(text[len(digits):])]
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || !known || n < 1 || n > math.MaxInt64>>31 && shift > 0 {
		return 0, errors.New("a size above 0, such as 65536 or 16MB")
	}
	return Size(n << shift), nil
}

func asList(value any, splitCommas bool) ([]string, error) {
	switch v := value.(type) {
	case []string:
		return v, nil
	case string:
		if !splitCommas {
			return []string{v}, nil
		}
		list := strings.Split(v, ",")
		for i := range list {
			list[i] = strings.TrimSpace(list[i])
		}
		return list, nil
	case []any:
		if len(v) == 0 {
			return nil, nil // as if the option were not given
		}
		list := make([]string, len(v))
		for i, item := range v {
			var ok bool
			if list[i], ok = item.(string); !ok {
				return nil, errors.New("a list of strings")
			}
		}
		return list, nil
	}
	return nil, errors.New("a list of strings")
}

func asWidths(value any) (fixed.Widths, error) {
	items, isArray := value.([]any)
	if !isArray {
		list, _ := asList(spelled(value), true) // a string is always a list
		return fixed.ParseWidths(list)
	}
	var list []string
	for _, item := range items {
		list = append(list, spelled(item))
	}
	return fixed.ParseWidths(list)
}

func asMapping(value any) (map[string]string, error) {
	refusal := errors.New(`an object of strings, or pairs written as from=to`)
	mapping := map[string]string{}
	if object, ok := value.(map[string]any); ok {
		for from, to := range object {
			if mapping[from], ok = to.(string); !ok {
				return nil, refusal
			}
		}
		return mapping, nil
	}
	pairs, err := asList(value, false)
	if err != nil {
		return nil, refusal
	}
	for _, pair := range pairs {
		at := strings.LastIndexByte(pair, '=')
		if at < 0 {
			return nil, refusal
		}
		mapping[pair[:at]] = pair[at+1:]
	}
	return mapping, nil
}
