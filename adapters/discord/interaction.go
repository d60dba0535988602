package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/greenroom/greenroom/adapters"
)

// Types of interaction, and of the first response to each.
const (
	commandInteraction, deferredReply = 2, 5
	buttonInteraction, deferredUpdate = 3, 6
)

// ephemeral is the flag of a message that only the person who interacted sees.
const ephemeral = 1 << 6

type buttonRow struct {
	Type    int      `json:"type"`
	Buttons []button `json:"components"`
}

type button struct {
	Type  int    `json:"type"`
	Style int    `json:"style"`
	Label string `json:"label"`
	ID    string `json:"custom_id"`
}

var buttonStyles = map[adapters.ButtonStyle]int{adapters.Primary: 1, "": 2, adapters.Danger: 4}

// rowsOf never returns nil, since an edit removes buttons with an empty list.
func rowsOf(buttons []adapters.Button) []buttonRow {
	const rowType, buttonType = 1, 2
	if len(buttons) == 0 {
		return []buttonRow{}
	}
	row := buttonRow{Type: rowType}
	for _, b := range buttons {
		row.Buttons = append(row.Buttons, button{buttonType, buttonStyles[b.Style], b.Label, b.Value})
	}
	return []buttonRow{row}
}

type interaction struct {
	ID            snowflake `json:"id"`
	ApplicationID snowflake `json:"application_id"`
	Type          int       `json:"type"`
	Token         string    `json:"token"`
	GuildID       snowflake `json:"guild_id"`
	ChannelID     snowflake `json:"channel_id"`
	// User is set in a direct chat, and Member in a server.
	User   user `json:"user"`
	Member struct {
		member
		User user `json:"user"`
	} `json:"member"`
	Data struct {
		Name     string `json:"name"`
		CustomID string `json:"custom_id"`
		Options  []struct {
			Name string `json:"name"`
		} `json:"options"`
	} `json:"data"`
}

type replyBody struct {
	Content         string          `json:"content"`
	Flags           int             `json:"flags,omitempty"`
	AllowedMentions allowedMentions `json:"allowed_mentions"`
}

// interact acknowledges an interaction, passes it on, and sends the reply. One that Discord says is
// too old, as after a resume, is dropped: the person has been told that it failed.
func (c *chat) interact(ctx context.Context, data []byte, to adapters.InteractionListener) error {
	var in interaction
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	isCommand := in.Type == commandInteraction && in.Data.Name == adapters.SlashCommand
	if !isCommand && in.Type != buttonInteraction {
		return nil
	}
	if err := c.acknowledge(ctx, in); isRefused(err) {
		return err
	}
	at, person := channel{ID: in.ChannelID}, in.User
	if in.GuildID != 0 {
		// Where the bot cannot see the channel, its id alone is enough to be told that no team works there.
		if known, err := c.channel(ctx, in.ChannelID); err == nil {
			at = known
		} else if !isRefused(err) {
			return err
		}
		person = in.Member.User
	}
	i := adapters.Interaction{
		ID: adapters.MessageID(in.ID.String()), Location: at.location().asThread(), Private: in.GuildID == 0, Button: in.Data.CustomID,
		Author: adapters.Person{ID: adapters.UserID(person.ID.String()), Name: cmp.Or(in.Member.Nick, person.name()), Roles: in.Member.Roles},
	}
	if isCommand && len(in.Data.Options) > 0 {
		i.Command = in.Data.Options[0].Name
	}
	for n, text := range c.Render(to.Interact(ctx, i)) {
		r := request{
			method: http.MethodPost, path: fmt.Sprintf("webhooks/%s", in.ApplicationID), webhookToken: in.Token, unlimited: true,
			payload: replyBody{Content: text, Flags: ephemeral},
		}
		if isCommand && n == 0 { // It takes the place of "thinking…".
			r.method, r.afterToken, r.payload = http.MethodPatch, "/messages/@original", replyBody{Content: text}
		}
		if err := c.api.do(ctx, r, nil); err != nil {
			return err
		}
	}
	return nil
}

func (c *chat) acknowledge(ctx context.Context, in interaction) error {
	type flags struct {
		Flags int `json:"flags"`
	}
	body := struct {
		Type int    `json:"type"`
		Data *flags `json:"data,omitempty"`
	}{Type: deferredUpdate}
	if in.Type == commandInteraction {
		body.Type, body.Data = deferredReply, &flags{ephemeral}
	}
	return c.api.do(ctx, request{
		method: http.MethodPost, path: fmt.Sprintf("interactions/%s", in.ID), webhookToken: in.Token, afterToken: "/callback", unlimited: true, payload: body,
	}, nil)
}

// slashCommand is a command, or one of its subcommands.
type slashCommand struct {
	Type        int            `json:"type"`
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Options     []slashCommand `json:"options,omitempty"`
}

func commandsPath(app snowflake) string { return fmt.Sprintf("applications/%s/commands", app) }

// RegisterCommand replaces the application's command of that name, and leaves its others.
func (c *chat) RegisterCommand(ctx context.Context, subcommands []adapters.Subcommand) error {
	const chatInput, subcommand = 1, 1
	var app struct {
		ID snowflake `json:"id"`
	}
	command := slashCommand{Type: chatInput, Name: adapters.SlashCommand, Description: "See or stop what the agents are doing"}
	for _, s := range subcommands {
		command.Options = append(command.Options, slashCommand{Type: subcommand, Name: s.Name, Description: s.Description})
	}
	err := c.api.do(ctx, request{method: http.MethodGet, path: "applications/@me"}, &app)
	if err == nil {
		err = c.api.do(ctx, request{method: http.MethodPost, path: commandsPath(app.ID), payload: command}, nil)
	}
	if isRouteMissing(err) {
		return &adapters.PermanentError{Cause: err.Error(), Fix: "let the proxy pass on /applications/"}
	}
	return err
}

func (c *chat) checkCommand(ctx context.Context, app snowflake) adapters.Finding {
	var commands []slashCommand
	f := adapters.Finding{Subject: "/" + adapters.SlashCommand, Detail: "registered", Minor: true}
	f.Err = c.api.read(ctx, commandsPath(app), nil, &commands)
	if !slices.ContainsFunc(commands, func(command slashCommand) bool { return command.Name == adapters.SlashCommand }) {
		f.Detail = "not registered yet; greenroom serve does that"
	}
	return f
}
