package preprocess

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestSelectionLeavesOutLoadedContent(t *testing.T) {
	first := planOf(t, "id int", nil, "a.csv", "id\n1\n", "b.csv", "id\n2\n", "copy.csv", "id\n1\n")
	loaded := Content{Bytes: first.Inputs()[0].Bytes, Checksum: emitText(t, first, Chunk{}).Sums[0].Value}
	p, err := NewPlan([]string{filepath.Dir(first.Inputs()[0].Path)}, Options{}, nil, Selection{Loaded: []Content{loaded}})
	must(t, err)
	if !reflect.DeepEqual(p.Inputs(), first.Inputs()[1:2]) || p.LeftOut() != 2 || !strings.Contains(p.Notices()[0], "2 files that are already loaded") {
		t.Errorf("got %v, %q", p.Inputs(), p.Notices())
	}
}

func TestAllowEmptyNeedsTheDirectory(t *testing.T) {
	dir := t.TempDir()
	for source, allowed := range map[string]bool{"": true, "*.csv": true, "x.csv": true, "typo/*.csv": false, "typo/x.csv": false} {
		sources := []string{filepath.Join(dir, source)}
		if _, err := NewPlan(sources, Options{}, nil, Selection{}); err == nil {
			t.Errorf("%q: no error without AllowEmpty", source)
		}
		p, err := NewPlan(sources, Options{}, nil, Selection{AllowEmpty: true})
		if (err == nil) != allowed || allowed && (!p.Done(Cursor{}) || p.Work() != 0 || len(p.Runs()) != 0) {
			t.Errorf("%q: %v", source, err)
		}
	}
}

func TestRunsFollowTheColumns(t *testing.T) {
	p := planOf(t, "id int, note text", nil, "1.csv", "id,note\n1,a\n", "2.csv", "note,id\na,1\n", "3.csv", "id\n1\n", "4.csv", "id,note\n1,a\n")
	both := []string{"id", "note"}
	if want := []Run{{0, 1, both}, {2, 2, []string{"id"}}, {3, 3, both}}; !reflect.DeepEqual(p.Runs(), want) {
		t.Errorf("got %v", p.Runs())
	}
	if chunks := emitAll(t, p, 1<<20); len(chunks) != 3 {
		t.Errorf("got %+v", chunks)
	}
}

func TestVerifyNamesAChangedFile(t *testing.T) {
	p := planOf(t, "id int", nil, "a.csv", "id\n1\n", "b.csv", "id\n2\n")
	must(t, p.Verify())
	path := p.Inputs()[1].Path
	must(t, os.Truncate(path, 3))
	if e := AsError(p.Verify()); e.Code != "55000" || e.File != path {
		t.Errorf("got %v", e)
	}
}
