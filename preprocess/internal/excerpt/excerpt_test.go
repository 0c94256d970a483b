package excerpt_test

import (
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/emit"
	"github.com/pgchute/pgchute/preprocess/internal/excerpt"
	"github.com/pgchute/pgchute/preprocess/internal/fixture"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

// excerptOf returns an excerpt of every record, and the line of each.
func excerptOf(t *testing.T, p *plan.Plan) (x *excerpt.Excerpt, content []byte, lines []int64) {
	t.Helper()
	x, err := excerpt.New(p.File(0))
	fixture.Must(t, err)
	outcome := emit.Chunk(io.Discard, p, split.Chunk{Text: true},
		emit.Options{DeferAll: true, Defer: func(a *emit.Deferred) error {
			var line int64
			content, line = x.Append(content, a.Raw)
			lines = append(lines, line)
			return nil
		}})
	if outcome.Error != nil {
		t.Fatal(outcome.Error)
	}
	return x, x.End(content), lines
}

func TestAnExcerptReadsLikeItsFile(t *testing.T) {
	// An excerpt has only records, and not the values around them that a path with ../ leads to.
	cases := slices.DeleteFunc(fixture.Cases(), func(c fixture.Case) bool { return c.Name == "outer.json" })
	for _, c := range append(cases,
		fixture.Case{Name: "titled.csv", Content: "Report\n\nnote;id\n----;--\na;1\n", Rows: 1},
		fixture.Case{Name: "excel.csv", Content: "sep=|\nid|note\n1|a,b\n", Rows: 1},
		fixture.Case{Name: "skip.csv", Content: "x\ny\n1,a\n", Options: map[string]any{"skip_lines": "2"}, Rows: 1},
		fixture.Case{Name: "win.csv", Content: "id,note\n1,\x80\xe9\xff\n",
			Options: map[string]any{"encoding": "WIN1252"}, Rows: 1},
		fixture.Case{Name: "sjis.csv", Content: "id,note\n1,\x95\x5c\xb1\n",
			Options: map[string]any{"encoding": "SJIS"}, Rows: 1},
		fixture.Case{Name: "utf16.csv", Content: "\xff\xfe" +
			strings.Join(strings.Split("id,note\n1,a\n", ""), "\x00") + "\x00", Rows: 1},
		fixture.Case{Name: "root.json", Content: `{"a": {"b": [{"id": 1}, {"id": 2}]}, "c": 1}`,
			Options: map[string]any{"root": "a.b"}, Rows: 2},
	) {
		if c.Rows == 0 {
			continue
		}
		p := fixture.Plan(t, "id int, note text", c.Options, c.Name, c.Content)
		x, content, lines := excerptOf(t, p)
		again := fixture.Plan(t, "id int, note text", c.Options, c.Name, string(content))
		var gotLines []int64
		emit.Chunk(io.Discard, again, split.Chunk{Text: true}, emit.Options{DeferAll: true,
			Defer: func(a *emit.Deferred) error { gotLines = append(gotLines, a.Line); return nil }})
		got, want := fixture.EmitText(t, again, split.Chunk{}).Lines, fixture.EmitText(t, p, split.Chunk{}).Lines
		needs := x.Needs(again.File(0).Source.Path)
		if len(want) != c.Rows || !slices.Equal(got, want) || !slices.Equal(gotLines, lines) || needs != nil {
			t.Errorf("%s: %q gives %q on lines %d, want %q on %d; needs %q", c.Name, content, got, gotLines, want,
				lines, needs)
		}
	}
}

func TestAnExcerptUnderAnotherNameNeedsItsFormat(t *testing.T) {
	x, content, _ := excerptOf(t, fixture.Plan(t, "id int, note text", nil, "x.copy", "1\ta\\tb\n"))
	path := fixture.Plan(t, "id int, note text", nil, "x.tsv", string(content)).File(0).Source.Path
	if needs := x.Needs(path); len(needs) == 0 || !reflect.DeepEqual(needs[0], [2]string{"format", "text"}) {
		t.Errorf("got %q", needs)
	}
}
