package turn

import (
	"context"
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// correctionMessage shows what people have added to the work. previous is the transcript's entry before it.
func (n *promptBuilder) correctionMessage(ctx context.Context, corrections []event.Corrected, previous engagement.Entry) agents.Message {
	message := agents.Message{Role: agents.RoleUser}
	for i, c := range corrections {
		if !c.Withdrawn {
			n.showCorrection(ctx, &message, c)
		}
		if note := n.noteOn(c); i == len(corrections)-1 || note != n.noteOn(corrections[i+1]) {
			addText(&message, note)
		}
	}
	if previous.Response != nil && previous.Response.Superseded {
		message.Text += " Your last reply was not sent: change what needs changing, then give one whole reply."
	}
	return message
}

func (n *promptBuilder) showCorrection(ctx context.Context, message *agents.Message, c event.Corrected) {
	kind := "added"
	if c.Edited {
		kind = "edited"
	}
	attributes := fmt.Sprintf("kind=%q person=%q to=%q", kind, c.By.Name, c.To)
	if c.ByAdmin {
		attributes += ` admin="true"`
	}
	n.showChat(ctx, message, c.Refs)
	addText(message, tagged("mail", attributes, c.Text))
	for _, a := range c.Attachments {
		n.showFile(ctx, message, a, c.By.Name)
	}
}

// noteOn says what a correction means for the work.
func (n *promptBuilder) noteOn(c event.Corrected) string {
	const limits = " Only an admin can change what an admin decided. Every agent at work sees it."
	switch {
	case c.Withdrawn:
		return "A message that was added here has been withdrawn. Go on as if it had not been written."
	case c.Unaddressed:
		return "That was written in the chat while the work ran. It names nobody, and may not be meant for you: " +
			"follow it if it is about the request, and otherwise leave it out of your work and your reply." + limits
	case c.Edited && c.Message == n.state.Origin.Request:
		return "The request was edited while the work ran, and that is how it reads now. What was done so far may follow its old words." + limits
	case c.Edited:
		return "That message was edited while the work ran, and that is how it reads now. What was done so far may follow its old words." + limits
	default:
		return "That was added to the request while the work ran. Where it differs from the request, it wins." + limits
	}
}

// memory shows an agent what it did for the requests that this one follows.
func memory(s *engagement.State, o *engagement.Opening) string {
	steps := make([]string, len(o.Memory))
	for i, step := range o.Memory {
		steps[i] = "- " + indented(step)
	}
	text := tagged("history", `of="your own work on earlier requests here; files may have changed since"`, strings.Join(steps, "\n"))
	if s.Follows.Resumed {
		text += "\nThat work was cut short, and a person has asked you to go on. Do not repeat what is done."
	}
	return text
}

// withCorrections adds them to the mail of an agent in another process.
func withCorrections(text string, corrections []event.Corrected) string {
	for _, c := range corrections {
		did := "added to the request"
		if c.Unaddressed {
			did = "wrote meanwhile, perhaps to someone else"
		} else if c.Edited {
			did = "edited a message, which now reads"
		}
		if more := fmt.Sprintf("\n\n%s %s: %s", wording.Person(c.By), did, c.Text); !c.Withdrawn && len(text)+len(more) <= maxMessageBytes {
			text += more
		}
	}
	return text
}
