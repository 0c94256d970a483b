package plan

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
	if p.Target == nil {
		return p.Options.TimeZone
	}
	return cmp.Or(p.Options.TimeZone, p.Target.TimeZone)
}

// useFixedZone sets the zone if it never changes its offset. A session's
// "+05:30" does not count, since there it is a POSIX zone, west of Greenwich.
func (p *Plan) useFixedZone() {
	if offset, fixed := options.FixedOffset(p.zoneName()); fixed && (offset == 0 || p.Options.TimeZone != "") {
		p.Zone = pgtype.ZoneOf(time.FixedZone("", offset))
	}
}

// ZoneWanted names the time zone whose offsets the binary encoders could use, or is empty.
func (p *Plan) ZoneWanted() string {
	isZoned := func(t pgtype.Type) bool {
		return t.Name == "timestamptz" || t.Elem != nil && t.Elem.Name == "timestamptz"
	}
	zoned := func(l *detect.Layout) bool {
		return slices.ContainsFunc(l.Columns, func(c batch.Column) bool { return isZoned(c.Type) })
	}
	zonedConstant := func(c detect.Column) bool {
		_, isConstant := p.Options.Constants[c.Name]
		return isConstant && isZoned(c.Type)
	}
	if p.Zone != nil || !slices.ContainsFunc(p.Layouts, zoned) && !slices.ContainsFunc(p.Output, zonedConstant) {
		return ""
	}
	return p.zoneName()
}

// SetZone takes the result of sql.ZoneQuery.
func (p *Plan) SetZone(result []byte) error {
	if err := json.Unmarshal(result, &p.Zone); err != nil {
		return fmt.Errorf("reading the time zone's offsets: %w", err)
	}
	return nil
}

// UseLocalZone takes the zone of option time_zone from this machine's data, where there is no server to ask.
func (p *Plan) UseLocalZone() error {
	name := p.Options.TimeZone
	if name == "" || p.ZoneWanted() == "" {
		return nil
	}
	location, err := time.LoadLocation(name)
	if err != nil {
		return fault.New(fault.BadOption, "option time_zone: this machine does not know the zone %q", name)
	}
	p.Zone = pgtype.ZoneOf(location)
	return nil
}
