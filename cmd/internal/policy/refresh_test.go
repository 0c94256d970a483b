package policy

import (
	"strings"
	"testing"
)

func TestRefreshRefusesArguments(t *testing.T) {
	for words, a := range map[string]Arguments{
		"rebuild needs mode append or truncate": {Mode: "replace", Atomic: true, Rebuild: true},
		"rebuild refuses atomic":                {Mode: "append", Rebuild: true},
		"replace refuses atomic":                {Mode: "replace"},
		"replace refuses skip_loaded":           {Mode: "replace", Atomic: true, SkipLoaded: true},
	} {
		if _, err := Decide(a, nil, InSQL); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%+v: got %v, want %q", a, err, words)
		}
	}
}

func TestKeysFirstAllowsNoMoreRejects(t *testing.T) {
	p, err := Decide(Arguments{Mode: "replace", Atomic: true, KeysFirst: true}, nil, InSQL)
	if err != nil || !p.Tolerant || p.CheckBudget(Counters{Rejected: 1}) == nil {
		t.Fatalf("got %+v, %v", p, err)
	}
}

func TestOnlyARowByRowLoadGetsAdvice(t *testing.T) {
	for _, c := range []struct {
		arguments Arguments
		wanted    bool
	}{
		{Arguments{Mode: "append", Atomic: true}, true},
		{Arguments{Mode: "truncate", Atomic: true}, true},
		{Arguments{Mode: "append"}, false},
		{Arguments{Mode: "truncate", Atomic: true, Rebuild: true}, false},
		{Arguments{Mode: "replace", Atomic: true}, false},
		{Arguments{Mode: "upsert", Atomic: true}, false},
	} {
		if p, err := Decide(c.arguments, nil, InSQL); err != nil || (p.Advice != nil) != c.wanted {
			t.Errorf("%+v: got %+v, %v", c.arguments, p.Advice, err)
		}
	}
}
