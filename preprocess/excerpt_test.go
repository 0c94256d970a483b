package preprocess

import (
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// excerptOf returns an excerpt of every record, and the line of each.
func excerptOf(t *testing.T, p *Plan) (x *Excerpt, content []byte, lines []int64) {
	t.Helper()
	x, err := p.NewExcerpt(0)
	must(t, err)
	outcome := p.Emit(io.Discard, Chunk{Text: true}, Manner{AllAside: true, Aside: func(a *Aside) error {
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
	for _, c := range append(splitCases(),
		splitCase{"titled.csv", "Report\n\nnote;id\n----;--\na;1\n", nil, 1},
		splitCase{"excel.csv", "sep=|\nid|note\n1|a,b\n", nil, 1},
		splitCase{"skip.csv", "x\ny\n1,a\n", map[string]any{"skip_lines": "2"}, 1},
		splitCase{"win.csv", "id,note\n1,\x80\xe9\xff\n", map[string]any{"encoding": "WIN1252"}, 1},
		splitCase{"sjis.csv", "id,note\n1,\x95\x5c\xb1\n", map[string]any{"encoding": "SJIS"}, 1},
		splitCase{"utf16.csv", "\xff\xfe" + strings.Join(strings.Split("id,note\n1,a\n", ""), "\x00") + "\x00", nil, 1},
		splitCase{"root.json", `{"a": {"b": [{"id": 1}, {"id": 2}]}, "c": 1}`, map[string]any{"root": "a.b"}, 2},
	) {
		if c.rows == 0 {
			continue
		}
		p := planOf(t, "id int, note text", c.options, c.name, c.content)
		x, content, lines := excerptOf(t, p)
		again := planOf(t, "id int, note text", c.options, c.name, string(content))
		var gotLines []int64
		again.Emit(io.Discard, Chunk{Text: true}, Manner{AllAside: true, Aside: func(a *Aside) error { gotLines = append(gotLines, a.Line); return nil }})
		got, want := emitText(t, again, Chunk{}).rows, emitText(t, p, Chunk{}).rows
		if needs := x.Needs(again.Inputs()[0].Path); len(want) != c.rows || !slices.Equal(got, want) || !slices.Equal(gotLines, lines) || needs != nil {
			t.Errorf("%s: %q gives %q on lines %d, want %q on %d; needs %q", c.name, content, got, gotLines, want, lines, needs)
		}
	}
}

func TestAnExcerptUnderAnotherNameNeedsItsFormat(t *testing.T) {
	x, content, _ := excerptOf(t, planOf(t, "id int, note text", nil, "x.copy", "1\ta\\tb\n"))
	path := planOf(t, "id int, note text", nil, "x.tsv", string(content)).Inputs()[0].Path
	if needs := x.Needs(path); len(needs) == 0 || !reflect.DeepEqual(needs[0], [2]string{"format", "text"}) {
		t.Errorf("got %q", needs)
	}
}
