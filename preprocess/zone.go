package preprocess

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// zoneName returns the zone of timestamps that name none, or "" if it is not known.
func (p *Plan) zoneName() string {
	if p.c.Target == nil {
		return p.c.Options.TimeZone
	}
	return cmp.Or(p.c.Options.TimeZone, p.c.Target.TimeZone)
}

// useFixedZone sets the zone if it never changes its offset. A session's
// "+05:30" does not count, since there it is a POSIX zone, west of Greenwich.
func (p *Plan) useFixedZone() {
	if offset, fixed := options.FixedOffset(p.zoneName()); fixed && (offset == 0 || p.c.Options.TimeZone != "") {
		p.c.Zone = pgtype.ZoneOf(time.FixedZone("", offset))
	}
}

// ZoneWanted names the time zone whose offsets the binary lane could use, or is empty.
// Until SetZone supplies them, timestamps that name no zone take the text lane.
func (p *Plan) ZoneWanted() string {
	zoned := func(l *detect.Layout) bool {
		return slices.ContainsFunc(l.Columns, func(c batch.Column) bool {
			return c.Type.Name == "timestamptz" || c.Type.Elem != nil && c.Type.Elem.Name == "timestamptz"
		})
	}
	if p.c.Zone != nil || !slices.ContainsFunc(p.c.Layouts, zoned) {
		return ""
	}
	return p.zoneName()
}

// SetZone takes the result of the zone query of package sql, run in the zone
// that ZoneWanted names. Asking the server means that its zone data and ours cannot differ.
func (p *Plan) SetZone(result []byte) error {
	if err := json.Unmarshal(result, &p.c.Zone); err != nil {
		return fmt.Errorf("reading the time zone's offsets: %w", err)
	}
	return nil
}

// useLocalZone takes the zone of option time_zone from this machine's data, where there is no server to ask.
func (p *Plan) useLocalZone() error {
	name := p.c.Options.TimeZone
	if name == "" || p.ZoneWanted() == "" {
		return nil
	}
	location, err := time.LoadLocation(name)
	if err != nil {
		return fault.New(fault.BadOption, "option time_zone: this machine does not know the zone %q", name)
	}
	p.c.Zone = pgtype.ZoneOf(location)
	return nil
}
