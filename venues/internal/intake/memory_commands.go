package intake

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

func notesOf(ctx context.Context, a *arrival) ([]store.Note, error) {
	return a.engine.History.Notes(ctx, a.spot(), a.sender)
}

// listNotes answers !memory with the notes that the sender's requests here get.
func listNotes(ctx context.Context, a *arrival) error {
	notes, err := notesOf(ctx, a)
	if len(notes) == 0 {
		a.say("I keep no notes for you here.")
		return err
	}
	zone, zoneErr := time.LoadLocation(a.venue.TimeZone)
	if zoneErr != nil {
		zone = time.UTC
	}
	var list strings.Builder
	for _, n := range notes {
		whose := "for everyone, from " + wording.Plain(wording.Person(n.By))
		if n.Personal {
			whose = "about you"
		}
		fmt.Fprintf(&list, "- **%d**, %s, %s: %s\n", n.ID, whose, n.At.In(zone).Format(time.DateOnly), wording.Plain(n.Text))
	}
	a.say(list.String() + "\n`!forget N` removes one.")
	return err
}

// confirmWithin is how long a !forget me waits for the one that confirms it.
const confirmWithin = 10 * time.Minute

// forgetMe only stores the wish. Package forget does the work, and replies.
func forgetMe(a *arrival) error {
	if a.now.Sub(a.participant.AskedToForget) > confirmWithin {
		a.participant.AskedToForget = a.now
		a.say("This erases what I keep of you in every chat on this platform: your messages, files, requests, notes and schedules, " +
			"and my comments for you on GitHub. It stops your open work, and cannot be undone. To confirm, say `!forget me` again within ten minutes.")
		return nil
	}
	reply, err := json.Marshal(notice(a.venue, a.location, a.directBot(), "", a.id, 0))
	a.participant.AskedToForget, a.alsoWrite = time.Time{}, func(tx *store.Tx) error {
		return tx.SaveForgotten(store.Forgotten{Platform: a.location.Platform, Person: a.sender.ID, At: a.at, Pending: true, Reply: reply})
	}
	return err
}

// forget answers !forget N and !forget me.
func forget(ctx context.Context, a *arrival, argument string) error {
	word := strings.ToLower(strings.Trim(strings.Join(strings.Fields(argument), " "), "`#*.,!?"))
	if word == "me" || word == "me confirm" {
		return forgetMe(a)
	}
	id, err := strconv.ParseInt(word, 10, 64)
	if err != nil {
		a.say("Say `!forget N` for a note that `!memory` lists, or `!forget me` for all that I keep of you.")
		return nil
	}
	notes, err := notesOf(ctx, a)
	switch i := slices.IndexFunc(notes, func(n store.Note) bool { return n.ID == id }); {
	case i < 0:
		a.say(fmt.Sprintf("I keep no note %d for you here. `!memory` lists them.", id))
	case !notes[i].Personal && a.venue.IsGuest(a.sender):
		a.say("That note is for everyone here, so only an admin can remove it.")
	default:
		a.say(fmt.Sprintf("I removed note %d.", id))
		a.alsoWrite = func(tx *store.Tx) error { return tx.RemoveNote(id) }
	}
	return err
}
