package plan_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/fixture"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

func TestSelectionLeavesOutLoadedContent(t *testing.T) {
	first := fixture.Plan(t, "id int", nil, "a.csv", "id\n1\n", "b.csv", "id\n2\n", "copy.csv", "id\n1\n")
	loaded := plan.Content{Bytes: first.File(0).Source.Size,
		Checksum: fixture.EmitText(t, first, split.Chunk{}).Sums[0].Value}
	p, err := plan.New(plan.Request{Sources: []string{filepath.Dir(first.File(0).Source.Path)},
		Loaded: []plan.Content{loaded}})
	fixture.Must(t, err)
	if len(p.Files) != 1 || !reflect.DeepEqual(p.File(0).Source, first.File(1).Source) || p.LeftOut != 2 ||
		!strings.Contains(p.Notices[0], "2 files that are already loaded") {
		t.Errorf("got %v, %q", p.Files, p.Notices)
	}
}

func TestAllowEmptyNeedsTheDirectory(t *testing.T) {
	dir := t.TempDir()
	for source, allowed := range map[string]bool{"": true, "*.csv": true, "x.csv": true, "typo/*.csv": false,
		"typo/x.csv": false} {
		sources := []string{filepath.Join(dir, source)}
		if _, err := plan.New(plan.Request{Sources: sources}); err == nil {
			t.Errorf("%q: no error without AllowEmpty", source)
		}
		p, err := plan.New(plan.Request{Sources: sources, AllowEmpty: true})
		if (err == nil) != allowed ||
			allowed && (!split.Done(p, split.Cursor{}) || split.WorkLeft(p, split.Cursor{}) != 0 || len(p.Runs()) != 0) {
			t.Errorf("%q: %v", source, err)
		}
	}
}

func TestRunsFollowTheColumns(t *testing.T) {
	p := fixture.Plan(t, "id int, note text", nil, "1.csv", "id,note\n1,a\n", "2.csv", "note,id\na,1\n", "3.csv",
		"id\n1\n", "4.csv", "id,note\n1,a\n")
	both := []string{"id", "note"}
	if want := []plan.Run{{0, 1, both}, {2, 2, []string{"id"}}, {3, 3, both}}; !reflect.DeepEqual(p.Runs(), want) {
		t.Errorf("got %v", p.Runs())
	}
	if chunks := fixture.EmitAll(t, p, 1<<20); len(chunks) != 3 {
		t.Errorf("got %+v", chunks)
	}
}

func TestVerifyNamesAChangedFile(t *testing.T) {
	p := fixture.Plan(t, "id int", nil, "a.csv", "id\n1\n", "b.csv", "id\n2\n")
	fixture.Must(t, p.Verify())
	path := p.File(1).Source.Path
	fixture.Must(t, os.Truncate(path, 3))
	if e := fault.From(p.Verify()); e.Code != "55000" || e.File != path {
		t.Errorf("got %v", e)
	}
}
