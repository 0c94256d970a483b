package sidecar

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/sql"
)

// jsonb_populate_record and json.Unmarshal both pass over a key that they do not know,
// so a field that is renamed on one side alone would silently be null or zero on the other.
func TestJSONKeysAreFieldsOfTheSQLTypes(t *testing.T) {
	script := sql.Script("/pgchute")
	for _, c := range []struct {
		sqlType   string
		value     any
		onlyInSQL []string
	}{
		{"_arguments", policy.Arguments{}, []string{"label"}},
		{"_policy", policy.Policy{}, nil},
		{"_engine", policy.Engine{}, []string{"name_affix"}},
		{"_retry_rule", policy.RetryRule{}, nil},
		{"_counters", policy.Counters{}, []string{"chunks", "bytes_done", "text_rows"}},
		{"_plan_answer", planAnswer{}, nil},
		{"_emit_answer", emitAnswer{}, nil},
		{"_file_run", fileRun{}, nil},
		{"_queue", queue{}, nil},
		{"_task", task{}, []string{"runs", "staged", "sums"}},
	} {
		_, body, _ := strings.Cut(script, "CREATE TYPE pgchute."+c.sqlType+" AS (\n")
		body, _, _ = strings.Cut(body, "\n);")
		var fields []string
		for _, match := range regexp.MustCompile(`(?m)^ +(\w+) `).FindAllStringSubmatch(body, -1) {
			fields = append(fields, match[1])
		}
		keys := c.onlyInSQL
		for _, field := range reflect.VisibleFields(reflect.TypeOf(c.value)) {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
				keys = append(keys, key)
			}
		}
		if c.sqlType == "_arguments" {
			fields = append(fields, "keys_first", "retries", "engine") // _ask_plan adds them from the job
		}
		slices.Sort(fields)
		slices.Sort(keys)
		if !slices.Equal(fields, keys) {
			t.Errorf("type %s has %q, but Go has %q", c.sqlType, fields, keys)
		}
	}
}
