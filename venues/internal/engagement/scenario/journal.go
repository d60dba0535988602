package scenario

import (
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// All returns the events of one type.
func All[E event.Event](records []event.Record) []E {
	var found []E
	for _, r := range records {
		if e, ok := r.Event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

// One returns the only event of its type.
func One[E event.Event](t T, records []event.Record) E {
	t.Helper()
	found := All[E](records)
	if len(found) != 1 {
		t.Fatalf("want one %T, got %d in:\n%s", *new(E), len(found), Describe(records))
	}
	return found[0]
}

// Describe writes a line for each event, for a failing test to print.
func Describe(records []event.Record) string {
	var b strings.Builder
	for _, r := range records {
		fmt.Fprintf(&b, "%3d %s %.300s\n", r.Seq, event.Type(r.Event), fmt.Sprintf("%+v", r.Event))
	}
	return b.String()
}
