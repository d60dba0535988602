package history

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/turn"
)

const (
	// recentLines is how far back a file counts as just sent.
	recentLines = 3
	// fileTokens bounds the earlier files that come with one request. read_chat opens the others.
	fileTokens = 20_000
	// maxCarried is how many follow-ups get a request's files, so that a long chat does not pay for them for ever.
	maxCarried = 3
)

// Unreadable is an earlier file that no model can read.
type Unreadable struct {
	// Message is the Seq of its message.
	Message   int64
	Part      event.Part
	Name, Why string
}

// addRecentFiles adds the sender's latest run of files or, if they have just sent none, another's.
// A run ends at an agent's post, or where recentLines messages add nothing to it.
func (r *reading) addRecentFiles(ctx context.Context, newestFirst []*store.Message) error {
	var run []*store.Message
	for _, wanted := range []adapters.UserID{r.Sender, ""} {
		for i, end := 0, recentLines; i < min(end, len(newestFirst)) && len(run) < MaxFiles; i++ {
			m := newestFirst[i]
			author := cmp.Or(m.From, m.OtherBot)
			if author == nil && len(run) > 0 {
				break
			}
			if author == nil || len(m.Attachments) == 0 || wanted != "" && author.ID != wanted {
				continue
			}
			if m.Location != r.Location && (author.ID != r.Sender || i > 0 && m.Text != "") { // It is a request, with a thread for its files.
				continue
			}
			if forOthers, err := r.ForOthers(ctx, m); err != nil {
				return err
			} else if !forOthers {
				run, wanted, end = append(run, m), author.ID, i+1+recentLines
			}
		}
		if len(run) > 0 {
			break
		}
	}
	start := len(r.out.Refs)
	for _, m := range run { // The newest get the tokens.
		if err := r.addFiles(ctx, m, event.RecentFile); err != nil {
			return err
		}
	}
	age := func(line event.HistoryLine) int {
		return slices.IndexFunc(run, func(m *store.Message) bool { return m.Seq == line.Message })
	}
	slices.SortStableFunc(r.out.Refs[start:], func(a, b event.HistoryLine) int { return age(b) - age(a) })
	return nil
}

func (r *reading) addFiles(ctx context.Context, m *store.Message, part event.Part) error {
	if withholds(r.Venue, &m.Content) {
		return nil
	}
	if slices.ContainsFunc(m.Attachments, isOnPlatform) && !r.want(filesOf(r.Spot, m)) {
		r.out.Refs = append(r.out.Refs, note(fileMissing, part))
	}
	for _, file := range m.Attachments {
		if line := fileLine(m, file, part); file.Blob != "" && line.Tokens <= r.fileTokens {
			r.out.Refs, r.fileTokens = append(r.out.Refs, line), r.fileTokens-line.Tokens
		}
		if m.From == nil || len(m.Engagements) > 0 { // A request's sender was told when it came.
			continue
		}
		if why, err := turn.WhyUnreadable(ctx, r.Store, m.Location.Platform, file); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		} else if why != "" {
			r.out.Unreadable = append(r.out.Unreadable, Unreadable{m.Seq, part, turn.FileName(file.Name), why})
		}
	}
	return nil
}

// CarryFiles adds to a follow-up's context the files that people gave the work before it, as far as tokens are left.
func (h *History) CarryFiles(ctx context.Context, s Spot, c *Context, previous *engagement.State) error {
	if s.Venue.HistoryTokens == 0 {
		return nil
	}
	lines, err := h.filesGiven(ctx, previous)
	if err != nil {
		return err
	}
	left := int64(fileTokens)
	for _, line := range c.Refs {
		if line.File != "" {
			left -= line.Tokens
		}
	}
	var carried []event.HistoryLine
	for _, line := range lines {
		same := func(l event.HistoryLine) bool { return l.File == line.File }
		if line.File == "" || line.Carried >= maxCarried || line.Tokens > left || slices.ContainsFunc(c.Refs, same) || slices.ContainsFunc(carried, same) {
			continue
		}
		m, err := h.messageAt(ctx, line.Message)
		if err != nil {
			return err
		}
		if s.shows(m) && s.reaches(m) && !withholds(s.Venue, &m.Content) {
			line.Part, line.Carried = event.RecentFile, line.Carried+1
			carried, left = append(carried, line), left-line.Tokens
		}
	}
	c.Refs = append(carried, c.Refs...)
	return nil
}

// filesGiven returns the files of the messages that people sent to an engagement, then the lines that came with those.
func (h *History) filesGiven(ctx context.Context, s *engagement.State) (lines []event.HistoryLine, _ error) {
	var ids []adapters.MessageID
	var refs []event.HistoryLine
	add := func(id adapters.MessageID, files []event.Attachment, with []event.HistoryLine) {
		if refs = append(refs, with...); id != "" && len(files) > 0 {
			ids = append(ids, id)
		}
	}
	for _, m := range s.Mail {
		add(m.Message, m.Attachments, m.Refs)
	}
	for _, c := range s.Corrections {
		add(c.Message, c.Attachments, c.Refs)
	}
	for _, id := range ids {
		m, err := h.Store.Message(ctx, s.Origin.Location, id)
		if err = ignoreNotFound(err); err != nil {
			return nil, err
		}
		for _, file := range m.Attachments {
			lines = append(lines, fileLine(&m, file, event.RecentFile))
		}
	}
	return append(lines, refs...), nil
}

// fileNamed returns the Seq of the message with the latest file of a name, and the file's number in it, or zeros.
// It looks in the work's thread, then in what came with the request, then in the channel.
func (h *History) fileNamed(ctx context.Context, spot Spot, s *engagement.State, name string) (seq, n int64, _ error) {
	number := func(m *store.Message) int64 {
		if !spot.shows(m) || !spot.reaches(m) || withholds(spot.Venue, &m.Content) {
			return 0
		}
		return int64(1 + slices.IndexFunc(m.Attachments, func(a event.Attachment) bool { return strings.EqualFold(turn.FileName(a.Name), turn.FileName(name)) }))
	}
	has := func(m *store.Message) bool { return number(m) > 0 }
	found, _, err := h.scan(ctx, spot, spot.After, math.MaxInt64, 1, has)
	for _, line := range s.Root().Refs {
		m, readErr := h.messageAt(ctx, line.Message)
		found, err = append(found, m), cmp.Or(err, readErr)
	}
	if channel := spot; err == nil && !slices.ContainsFunc(found, has) && spot.Location != spot.Venue.Location && spot.Location.Thread != "" {
		channel.Location = spot.Location.TopLevel()
		found, _, err = h.scan(ctx, channel, spot.After, math.MaxInt64, 1, has)
	}
	if found = newestFirst(slices.DeleteFunc(found, func(m *store.Message) bool { return !has(m) })); len(found) == 0 {
		return 0, 0, err
	}
	return found[0].Seq, number(found[0]), err
}

// isOnPlatform reports whether a file is known only by its name, and could be downloaded.
func isOnPlatform(file event.Attachment) bool {
	return file.Blob == "" && file.URL == "" && file.Size <= agents.MaxAttachmentBytes
}

func fileLine(m *store.Message, file event.Attachment, part event.Part) event.HistoryLine {
	return event.HistoryLine{Message: m.Seq, File: file.Blob, Tokens: speakerTokens + engagement.FileTokens(file), Part: part}
}
