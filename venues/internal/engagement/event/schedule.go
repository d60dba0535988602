package event

import "time"

// Scheduled says which time of which schedule opened an engagement.
type Scheduled struct {
	ID  string    `json:"id"`
	Due time.Time `json:"due"`
	// Late is set if it could not start on time.
	Late bool `json:"late,omitzero"`
	// FromFile is set if the schedule is in the venues file. The principal is then no person.
	FromFile bool `json:"fromFile,omitzero"`
}

// IsFileSchedule reports whether a schedule of the venues file opened it.
func (o Opened) IsFileSchedule() bool { return o.Schedule != nil && o.Schedule.FromFile }
