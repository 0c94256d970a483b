package options

import (
	"maps"
	"slices"
)

// Override is preprocess.OverrideOptions, which describes it. A malformed value is passed on, for Parse to refuse.
func Override(given, changes map[string]any) map[string]any {
	result := map[string]any{}
	maps.Copy(result, given)
	for name, value := range changes {
		result[name] = value
		old, hasOld := entriesOf(given[name])
		added, hasAdded := entriesOf(value)
		switch spec := specOf(name); {
		case spec == nil || spec.Kind != Mapping || !hasOld || !hasAdded || value == nil:
		case name == "column_options":
			result[name] = overrideColumns(given[name], value)
		default:
			merged := map[string]any{}
			for _, e := range slices.Concat(old, added) {
				merged[e.name] = e.value
			}
			result[name] = merged
		}
	}
	return result
}

func overrideColumns(given, changes any) any {
	old, oldErr := asColumnOptions(given)
	added, addedErr := asColumnOptions(changes)
	if oldErr != nil || addedErr != nil {
		return changes
	}
	merged := map[string]any{}
	for _, columns := range []ColumnOptions{old, added} {
		for column, own := range columns {
			if earlier, found := merged[column].(map[string]any); found {
				maps.Copy(earlier, own)
			} else {
				merged[column] = map[string]any(own)
			}
		}
	}
	return merged
}
