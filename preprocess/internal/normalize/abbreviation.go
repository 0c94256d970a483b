package normalize

import (
	"strings"
	"time"
	_ "time/tzdata" // for a machine that has no zone files
)

// An abbreviation such as CST has several meanings, and the server knows one. If the zone of
// option time_zone uses the abbreviation itself, that is the one meant.

// homeZone is the zone of option time_zone, which is read on first use.
type homeZone struct {
	name     string
	location *time.Location
	read     bool
}

// resolve replaces the abbreviation in s by its offset, and reports whether the zone had one for it.
func (h *homeZone) resolve(s *stamp) bool {
	if !h.read && h.name != "" {
		h.location, _ = time.LoadLocation(h.name) // an offset has no abbreviations
	}
	if h.read = true; h.location == nil || s.zone.bc {
		return false
	}
	written := string(trim(s.zone.text))
	if strings.Contains(written, "/") {
		return false
	}
	day := time.Date(s.year, time.Month(s.month), s.day, 12, 0, 0, 0, h.location)
	if s.layout == yearLast && s.month > 12 {
		day = time.Date(s.year, time.Month(s.day), s.month, 12, 0, 0, 0, h.location)
	}
	// Some programs write the name of winter time all year.
	for _, days := range [...]int{0, -1, -120, 120, -182, 182} {
		if name, offset := day.AddDate(0, 0, days).Zone(); strings.EqualFold(name, written) {
			s.zone = zone{kind: offsetZone, offset: offset}
			return true
		}
	}
	return false
}

// hasSeveralMeanings reports whether the server knows an abbreviation, but only in one of its common senses.
func hasSeveralMeanings(name []byte) bool { return isAnyWord(trim(name), "ast", "bst", "cst", "ist") }
