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
	for _, c := range corrections {
		if n.showChat(ctx, &message, c.Refs); len(c.Refs) > 0 {
			message.Text += "\n"
		}
		message.Text += tagged("mail", fmt.Sprintf(`kind="added" person=%q to=%q`, c.By.Name, c.To), c.Text)
		for _, a := range c.Attachments {
			n.showFile(ctx, &message, a)
		}
		message.Text += "\n"
	}
	message.Text += "That was added to the request while the work ran. Where it differs from what came before, it wins. Every agent at work sees it."
	if previous.Response != nil && previous.Response.Superseded {
		message.Text += " Your last reply was not sent: change what needs changing, then give one whole reply."
	}
	return message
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
		if more := fmt.Sprintf("\n\n%s added to the request: %s", wording.Person(c.By), c.Text); len(text)+len(more) <= maxMessageBytes {
			text += more
		}
	}
	return text
}
