package turn

import (
	"cmp"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/greenroom/greenroom/venues/internal/engagement"
)

// turnTagTokens estimates what turnTag writes.
const turnTagTokens = 50

// turnTag says when and where a turn began, and what it may spend. It reads only the journal,
// so it is the same in every later prompt.
func (n *promptBuilder) turnTag(o *engagement.Opening) string {
	if minute := o.At.Truncate(time.Minute); n.turnHead == "" || !minute.Equal(n.turnMinute) {
		n.turnHead, n.turnMinute = turnHead(n.state, o.At.In(n.zone)), minute
	}
	number := func(value int64) string { return strconv.FormatInt(value, 10) }
	return n.turnHead + ` budget="model calls: ` + number(o.Budget.ModelCalls) + ", tokens: " + number(o.Budget.Tokens) +
		", side effects: " + number(o.Budget.SideEffects) + ", seconds: " + number(int64(max(o.TimeLeft, 0)/1000)) + `"/>`
}

func turnHead(s *engagement.State, at time.Time) string {
	where := fmt.Sprintf("platform=%q channel=%q", s.Origin.Platform, cmp.Or(s.Channel, s.VenueLabel, s.Venue))
	switch {
	case s.Assignment != nil, s.External && s.Follows != nil:
		where = `platform="github"`
	case s.External:
		where = `platform="a2a"`
	case s.Private:
		where = fmt.Sprintf(`platform=%q chat="direct"`, s.Origin.Platform)
	}
	now := at.Format("Monday 2006-01-02 15:04 ") + at.Location().String()
	if at.Location() != time.UTC {
		now += at.Format(" (UTC-07:00)")
	}
	return fmt.Sprintf("<turn time=%q %s", now, angles.Replace(where))
}

// scheduleAttributes tell the lead that its request comes from a schedule, and is to be carried out now.
func scheduleAttributes(s *engagement.State) string {
	attributes := fmt.Sprintf(`kind="scheduled, to do now" schedule=%q due=%q`, s.Schedule.ID, s.Schedule.Due.In(ZoneOf(s)).Format("Monday 2006-01-02 15:04"))
	if !s.Schedule.FromFile {
		attributes += fmt.Sprintf(" person=%q", s.Principal.Name)
	}
	if s.Schedule.Late {
		attributes += ` late="true"`
	}
	return attributes
}

// zones caches each *time.Location by name, since loading one reads a file.
var zones sync.Map

// ZoneOf returns the time zone in which an engagement's agents read times.
func ZoneOf(s *engagement.State) *time.Location {
	if zone, ok := zones.Load(s.TimeZone); ok {
		return zone.(*time.Location)
	}
	zone, err := time.LoadLocation(s.TimeZone)
	if err != nil {
		zone = time.UTC // Only another machine knew the name.
	}
	zones.Store(s.TimeZone, zone)
	return zone
}
