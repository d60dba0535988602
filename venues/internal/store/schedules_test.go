package store

import (
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

func (r testStore) addSchedule(venue, id string, by adapters.UserID, next time.Time) {
	s := Schedule{Venue: venue, ID: id, Prompt: "a\x00b", Next: next}
	if by != "" {
		s.Creator = &Creator{Person: event.Person{ID: by}}
	}
	r.write(func(tx *Tx) error { return tx.AddSchedule(s) })
}

func scheduleIDs(all []Schedule) []string {
	return mapped(all, func(s Schedule) string { return s.ID })
}

func TestOnlyOneChangeToAScheduleThatWasReadIsStored(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		s.addSchedule("room", "first", "", noon)
		s.addSchedule("room", "second", "ann", noon.Add(time.Hour))
		due, next, err := s.DueSchedules(t.Context(), noon)
		check(t, err)
		equal(t, scheduleIDs(due), []string{"first"})
		equal(t, next.Equal(noon.Add(time.Hour)), true)

		ran := due[0]
		ran.Next, ran.Running = noon.Add(24*time.Hour), "run"
		update := func(tx *Tx) error { return tx.UpdateSchedule(ran) }
		s.write(update)
		is(t, s.Write(t.Context(), update), ErrScheduleChanged)
		due, _, _ = s.DueSchedules(t.Context(), noon)
		equal(t, scheduleIDs(due), []string{"first"})

		ran = must(s.Schedule(t.Context(), "room", "first"))
		ran.Running, ran.Paused = "", true
		s.write(update)
		due, next, _ = s.DueSchedules(t.Context(), noon.AddDate(1, 0, 0))
		equal(t, scheduleIDs(due), []string{"second"})
		equal(t, next.IsZero(), true)

		remove := func(tx *Tx) error { return tx.RemoveSchedule(ran) }
		s.write(remove)
		is(t, s.Write(t.Context(), remove), ErrScheduleChanged)
		is(t, errorOf(s.Schedule(t.Context(), "room", "first")), ErrNotFound)
	})
}

func TestErasingSchedulesTakesOnlyThatPersons(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		s.addSchedule("room", "file", "", noon)
		s.addSchedule("room", "anns", "ann", noon)
		s.addSchedule("room", "others", "Ann", noon)
		s.addSchedule("hall", "anns", "ann", noon)
		erase := func(person adapters.UserID, venues ...string) (n int64) {
			s.write(func(tx *Tx) (err error) {
				n, err = tx.EraseSchedules(person, venues...)
				return err
			})
			return n
		}
		equal(t, []int64{erase(""), erase("ann", "room"), erase("ann"), erase("ann")}, []int64{0, 1, 1, 0})
		equal(t, scheduleIDs(must(s.Schedules(t.Context(), "room"))), []string{"file", "others"})
		equal(t, scheduleIDs(must(s.FileSchedules(t.Context()))), []string{"file"})
	})
}
