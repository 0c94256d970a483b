package pgtype

import (
	"strings"
	"testing"
)

func TestUUID(t *testing.T) {
	const src, want = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0eebc999c0b4ef8bb6d6bb9bd380a11"
	checkFields(t, encodeUUID, map[string]string{src: want, strings.ToUpper(src): want, "{" + src + "}": want, want: want})
	checkDeclined(t, encodeUUID, "", "{}", " "+src, src+" ", "{"+src, src[1:], "urn:uuid:"+src)
	for i := range len(src) {
		checkDeclined(t, encodeUUID, src[:i]+"g"+src[i+1:])
	}
}
