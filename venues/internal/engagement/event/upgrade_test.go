package event_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
	"github.com/greenroom/greenroom/venues/internal/store"
)

func replacing(old, with string) func([]byte) ([]byte, error) {
	return func(data []byte) ([]byte, error) { return bytes.ReplaceAll(data, []byte(old), []byte(with)), nil }
}

func TestOldRowsAreUpgradedAndReplayed(t *testing.T) {
	db, err := store.Open(t.Context(), "sqlite:"+filepath.Join(t.TempDir(), "test.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	p := scenario.New(t)
	save := func(step scenario.Step) {
		t.Helper()
		if err := db.Write(t.Context(), func(tx *store.Tx) error { return tx.Append(p.ID, step.Added) }); err != nil {
			t.Fatal(err)
		}
	}
	save(p.Open("row one"))

	t.Run("a later release", func(t *testing.T) {
		event.SetUpgrades[event.MailSent](t, replacing("row one", "first"))
		save(p.Say("row one, first")) // Stored as version 2, so only the second upgrade applies to it.
		event.SetUpgrades[event.MailSent](t, replacing("row one", "first"), replacing("first", "second"))
		if got := [2]int{event.VersionOf(event.MailSent{}), event.VersionOf(event.Opened{})}; got != [2]int{3, 1} {
			t.Errorf("the versions of mail_sent and opened are %v", got)
		}
		journal, err := db.Journal(t.Context(), p.ID)
		if err != nil {
			t.Fatal(err)
		}
		s, err := engagement.Replay(p.ID, journal)
		if err != nil {
			t.Fatal(err)
		}
		if got := [2]string{s.Mail[0].Text, s.Mail[1].Text}; got != [2]string{"second", "row one, second"} {
			t.Errorf("the replayed mail is %q", got)
		}
	})

	_, err = db.Journal(t.Context(), p.ID)
	if _, unreadable := errors.AsType[*store.UnreadableError](err); !unreadable || !strings.Contains(err.Error(), `"mail_sent" version 2`) {
		t.Errorf("a newer row gave %v", err)
	}
}

func TestAFailedUpgradeIsAnError(t *testing.T) {
	broken := errors.New("broken")
	event.SetUpgrades[event.Settled](t, func([]byte) ([]byte, error) { return nil, broken })
	if _, err := event.Decode("settled", 1, []byte(`{}`)); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}
