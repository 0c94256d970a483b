package policy

import (
	"encoding/json"
	"maps"
	"slices"
)

// Expressions has an SQL expression for each of some columns.
type Expressions map[string]string

// UnmarshalJSON refuses anything but an object of strings. A null for a column would pass as no expression.
func (e *Expressions) UnmarshalJSON(text []byte) error {
	var given map[string]any
	if json.Unmarshal(text, &given) != nil {
		return refusal(`compute must be a JSON object, such as {"total": "price * quantity"}`)
	}
	*e = Expressions{}
	for _, column := range slices.Sorted(maps.Keys(given)) {
		expression, isString := given[column].(string)
		if !isString {
			return refusal("compute for column %q must be a JSON string that holds an SQL expression", column)
		}
		(*e)[column] = expression
	}
	return nil
}
