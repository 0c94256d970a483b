package deferred

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess"
)

func TestEndsCountWhatTheDatabaseCallsCharacters(t *testing.T) {
	values := [][]byte{[]byte(`é"`), nil, {}}
	// The literal starts as ("é""",,"",
	for encoding, want := range map[string][]int{"UTF8": {6, 7, 10}, "SQL_ASCII": {7, 8, 11}} {
		p := Page{Encoding: encoding}
		if ends, size := p.measure(values); !slices.Equal(ends, want) || size != 12 {
			t.Errorf("%s: got %v and %d bytes", encoding, ends, size)
		}
	}
}

func TestARecordPastTheLimitIsRefusedBeforeItIsWritten(t *testing.T) {
	value := []byte(strings.Repeat("x", pageBytes+1))
	var written bytes.Buffer
	p := Page{Encoding: "SQL_ASCII", Large: &written}
	record := preprocess.Aside{Raw: value, Values: slices.Repeat([][]byte{value}, maxLiteral/pageBytes)}
	err := p.addLarge(&Record{Line: 7}, &record)
	if err == nil || preprocess.AsError(err).Code != "54000" || preprocess.AsError(err).Line != 7 || written.Len() > 0 {
		t.Fatalf("got %v after %d bytes", err, written.Len())
	}
}
