package forget

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/chat/history"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// eachMessage reads every message, oldest first. None says in a column who wrote it.
func (e *erasure) eachMessage(ctx context.Context, each func(store.Message)) error {
	const perRead = 1024
	first, last, err := e.Store.SeqRange(ctx)
	for ; first <= last && err == nil; first += perRead {
		var messages []store.Message
		messages, err = e.Store.MessagesBetween(ctx, first, first+perRead-1)
		for _, m := range messages {
			each(m)
		}
		err = cmp.Or(err, ctx.Err())
	}
	return err
}

// wrote leaves out what they write while they are being erased, whose engagements have not been listed.
func (e *erasure) wrote(m store.Message) bool {
	author := cmp.Or(m.From, m.OtherBot)
	return author != nil && m.Seq <= e.lastSeq && e.person.Is(m.Location.Platform, author.ID)
}

// readMessages collects the person's words, and then what is left of the messages in which others quote them.
func (e *erasure) readMessages(ctx context.Context) error {
	var quoting []store.Message
	begun := map[adapters.Location]bool{}
	err := e.eachMessage(ctx, func(m store.Message) {
		if m.Location.Thread != "" && !begun[m.Location] {
			begun[m.Location], e.began[m.Location] = true, e.began[m.Location] || e.wrote(m)
		}
		switch {
		case e.wrote(m):
			e.readOwn(m)
		case m.Agent == "" && (strings.HasPrefix(m.Text, ">") || strings.Contains(m.Text, "\n>")):
			quoting = append(quoting, m)
		}
	})
	for _, m := range quoting {
		_, forwarded := e.withoutForwards(m)
		for _, text := range forwarded {
			e.quotes.add(text, m.WrittenAt())
		}
	}
	for _, m := range quoting {
		if left := e.unquoted(m); !reflect.DeepEqual(left, m.Content) {
			e.changed[messageKey{m.Location.TopLevel(), m.ID}], e.venues[m.Venue] = left, true
		}
	}
	return err
}

func (e *erasure) readOwn(m store.Message) {
	if reflect.DeepEqual(m.Content, m.Erased()) {
		return
	}
	if !m.Deleted && !m.Withheld {
		e.report.Messages++
	}
	e.report.Files += len(m.Attachments)
	if !m.OutsideHistory || !strings.HasPrefix(m.Text, "!") { // Our own posts name commands.
		e.quotes.add(m.Text, m.WrittenAt())
	}
	e.messages, e.changed[messageKey{m.Location.TopLevel(), m.ID}] = append(e.messages, m.Seq), store.Content{Text: engagement.DeletedText}
	e.names[cmp.Or(m.From, m.OtherBot).Name], e.venues[m.Venue], e.chats[m.Location.TopLevel()] = true, true, true
	m.Location.Thread = adapters.ThreadID(m.ID)
	e.began[m.Location] = true
	for _, id := range m.Engagements {
		if _, stored := e.own[id]; !stored { // Its posts may have outlasted it.
			e.own[id] = true
		}
	}
}

// withoutForwards returns someone's message without what it forwards of the person's, and those texts.
func (e *erasure) withoutForwards(m store.Message) (left store.Content, forwarded []string) {
	left = m.Content
	for _, f := range m.Forwarded {
		if e.person.Is(m.Location.Platform, f.From) {
			var texts []string
			left.Text, texts = history.CutForwards(left.Text, f.Name)
			forwarded = append(forwarded, texts...)
			left.Attachments = slices.DeleteFunc(slices.Clone(left.Attachments), func(a event.Attachment) bool { return slices.Contains(f.Files, a.Name) })
			left.Forwarded = slices.DeleteFunc(slices.Clone(left.Forwarded), func(other store.Forward) bool { return other.From == f.From })
		}
	}
	return left, forwarded
}

// unquoted returns what is left of a message that is not the person's, nor a post for them.
func (e *erasure) unquoted(m store.Message) store.Content {
	switch at := m.WrittenAt(); {
	case m.Agent == "":
		m.Content, _ = e.withoutForwards(m)
		m.Text = e.quotes.eraseQuoted(m.Text, at)
	case m.OutsideHistory && m.Question == "" && e.quotes.shownIn(m.Text, at):
		return m.Erased()
	default:
		m.Text = e.quotes.erase(m.Text, at)
	}
	return m.Content
}

// unquoteMessages erases our posts for the person, such as the answers to their commands, and quotations in all other messages.
func (e *erasure) unquoteMessages(ctx context.Context) error {
	var quoting, answering []int64
	spokeLast := map[adapters.Location]bool{}
	err := e.eachMessage(ctx, func(m store.Message) {
		if e.wrote(m) {
			spokeLast[m.Location] = true
			return
		} else if m.Agent == "" {
			delete(spokeLast, m.Location)
		}
		switch {
		case m.Deleted || !e.venues[m.Venue]:
		case m.Agent != "" && (e.own[m.Engagement] || m.OutsideHistory && m.Engagement == "" && m.To == "" && spokeLast[m.Location]):
			answering = append(answering, m.Seq)
		case !reflect.DeepEqual(e.unquoted(m), m.Content):
			quoting = append(quoting, m.Seq)
		}
	})
	e.report.Quotations += len(quoting)
	if err == nil {
		err = e.changeMessages(ctx, quoting, e.unquoted)
	}
	if err == nil {
		err = e.changeMessages(ctx, answering, store.Message.Erased)
	}
	return err
}

func (e *erasure) changeMessages(ctx context.Context, seqs []int64, change func(store.Message) store.Content) error {
	return inWrites(ctx, e.Store, seqs, func(tx *store.Tx, seq int64) error { return tx.ChangeMessage(seq, change) })
}

func (e *erasure) eraseMessages(ctx context.Context) error {
	if err := e.changeMessages(ctx, e.messages, store.Message.Erased); err != nil {
		return err
	}
	return e.Store.Write(ctx, func(tx *store.Tx) error { return tx.EraseParticipation(e.person, e.venuesOfPlatform()) })
}
