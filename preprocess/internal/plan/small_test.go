package plan_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/fixture"
)

func TestATinyFileIsPlannedInLittleMemory(t *testing.T) {
	const files, most = 50, 200 << 10
	var namesAndContents []string
	for i := range files {
		namesAndContents = append(namesAndContents, fmt.Sprintf("%d.csv", i), fmt.Sprintf("id,%c\n1,x\n", 'a'+i%2))
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	p := fixture.Plan(t, "id int, a text, b text", nil, namesAndContents...)
	runtime.ReadMemStats(&after)
	if each := (after.TotalAlloc - before.TotalAlloc) / files; each > most || len(p.Layouts) != 2 {
		t.Errorf("allocated %d bytes a file, for %d layouts", each, len(p.Layouts))
	}
}
