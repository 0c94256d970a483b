package emit_test

import (
	"io"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/emit"
	"github.com/pgchute/pgchute/preprocess/internal/fixture"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

func TestManyLargeRowsGoOnAsText(t *testing.T) {
	const megabytes = 70
	for rowBytes, wantText := range map[int]bool{1 << 20: true, 1 << 10: false} {
		rows := megabytes << 20 / rowBytes
		content := strings.Repeat(strings.Repeat("x", rowBytes-1)+"\n", rows)
		p := fixture.Plan(t, "note text", map[string]any{"header": false, "delimiter": ","}, "x.csv", content)
		outcome := emit.Chunk(io.Discard, p, split.Chunk{}, emit.Options{})
		if outcome.Error != nil || (outcome.Rest != nil) != wantText {
			t.Fatalf("rows of %d bytes: got %+v", rowBytes, outcome)
		}
		written := outcome.Rows
		if wantText {
			written += emit.Chunk(io.Discard, p, *outcome.Rest, emit.Options{}).Rows
		}
		if written != int64(rows) {
			t.Errorf("rows of %d bytes: wrote %d of %d", rowBytes, written, rows)
		}
	}
}
