package policy

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

func mustDecide(t *testing.T, a Arguments) Policy {
	t.Helper()
	p, err := Decide(a, nil, InSQL)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// pgchute._ask_policy relies on this.
func TestDefaultCallHasNoTrait(t *testing.T) {
	p := mustDecide(t, Arguments{Mode: DefaultMode(), Atomic: true})
	if p.Mode != (Mode{name: DefaultMode()}) || p.Tolerant || p.NonAtomic {
		t.Fatalf("got %+v", p)
	}
}

func TestSQLNamesNoModeButTheDefault(t *testing.T) {
	script := sql.Script("/pgchute")
	for _, name := range ModeNames() {
		if named := strings.Contains(script, "'"+name+"'"); named != (name == DefaultMode()) {
			t.Errorf("mode %s is named in the SQL: %v", name, named)
		}
	}
}

func TestRefusalsSpellArgumentsAsTheUserDoes(t *testing.T) {
	for _, c := range []struct {
		arguments Arguments
		workers   *int
		spell     Spelling
		want      string
	}{
		{Arguments{Mode: "x"}, nil, InSQL, `mode must be append, truncate, replace, upsert, insert_new or sync, not "x"`},
		{Arguments{Mode: "append", Key: []string{}}, nil, AsFlag, "--key needs --mode upsert, insert_new or sync"},
		{Arguments{Mode: "append", MaxErrors: -2}, nil, AsFlag, "--max-errors must be 0 or more"},
		{Arguments{Mode: "append", MaxErrorPercent: "100.01"}, nil, InSQL, "max_error_percent must be from 0"},
		{Arguments{Mode: "append", MaxErrorPercent: "NaN"}, nil, InSQL, "max_error_percent must be from 0"},
		{Arguments{Mode: "truncate", Atomic: true, SkipLoaded: true}, nil, InSQL, "truncate refuses skip_loaded"},
		{Arguments{Mode: "truncate"}, nil, InSQL, "truncate refuses atomic => false"},
		{Arguments{Mode: "append"}, new(0), AsFlag, "--workers must be at least 1"},
	} {
		_, err := Decide(c.arguments, c.workers, c.spell)
		if err == nil || preprocess.AsError(err).Code != "22023" || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.arguments, err, c.want)
		}
	}
}

func TestCaps(t *testing.T) {
	for _, c := range []struct {
		arguments        string
		loaded, rejected int64
		ended, fails     bool
	}{
		{`{"max_errors": 2}`, 0, 2, true, false},
		{`{"max_errors": 2}`, 0, 3, false, true},
		{`{"max_errors": 0}`, 9, 1, false, true},
		{`{"max_errors": -1}`, 0, 999, true, false},
		{`{"max_error_percent": 10}`, 0, 999, false, false},
		{`{"max_error_percent": 10}`, 8, 1, true, true},
		{`{"max_error_percent": 0}`, 0, 0, true, false},
		{`{"max_error_percent": 50, "max_errors": 1}`, 98, 2, false, true},
		// In floating point, 0.57 * 10000 is less than 5700.
		{`{"max_error_percent": 0.57}`, 9943, 57, true, false},
	} {
		a := Arguments{Mode: DefaultMode(), Atomic: true}
		if err := json.Unmarshal([]byte(c.arguments), &a); err != nil {
			t.Fatal(err)
		}
		p, counters := mustDecide(t, a), Counters{Loaded: c.loaded, Rejected: c.rejected}
		got := p.CheckBudget(counters)
		if c.ended {
			_, got = p.CheckEnd(counters, 1)
		}
		if (got != nil) != c.fails {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestWorkers(t *testing.T) {
	const megabyte = 1 << 20
	for _, c := range []struct {
		situation Situation
		workers   int
		reason    string
	}{
		{Situation{Cores: 64, Work: 999 * megabyte}, 8, ""},
		{Situation{Cores: 64, Work: 7 * megabyte}, 3, ""},
		{Situation{Cores: 64, Work: 3 * megabyte}, 1, "too small"},
		{Situation{Cores: 4, IgnoreSize: true}, 4, ""},
		{Situation{Cores: 1, Work: 999 * megabyte}, 1, "one core"},
		{Situation{Cores: 1, Work: 999 * megabyte, Remote: true}, 2, ""},
		{Situation{Cores: 1, Work: megabyte, Requested: new(20)}, 20, ""},
		{Situation{Cores: 4, Work: 1000, Requested: new(2)}, 1, "too small"},
		{Situation{Cores: 4, Work: 999 * megabyte, Requested: new(1)}, 1, ""},
	} {
		workers, reason := Workers(c.situation)
		if workers != c.workers || !strings.Contains(reason, c.reason) || (reason == "") != (c.reason == "") {
			t.Errorf("%+v: got %d, %q", c.situation, workers, reason)
		}
	}
}

func TestOnlyTheYoungerLoadGivesWay(t *testing.T) {
	if v := Watch(Waits{Load: 7, Cycle: new(int64(8))}); v != (Verdict{}) {
		t.Errorf("the older got %+v", v)
	}
	if v := Watch(Waits{Load: 8, Cycle: new(int64(7))}); v.Error == nil || v.Error.Code != "40P01" {
		t.Errorf("the younger got %+v", v)
	}
	if v := Watch(Waits{Load: 8, Cycle: new(int64(0))}); v.Restart == "" || v.Error != nil {
		t.Errorf("a load that waits for itself got %+v", v)
	}
}
