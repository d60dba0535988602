package slack

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

// appOfToken finds the app's id in an app-level token.
var appOfToken = regexp.MustCompile(`^xapp-\d+-(A[A-Z0-9]+)-`)

func (c *chat) Diagnose(ctx context.Context, required adapters.Requirements) []adapters.Finding {
	me, err := c.authenticate(ctx)
	if err != nil {
		return []adapters.Finding{{Subject: "token", Err: err}, c.checkAppToken(ctx, "")}
	}
	findings := []adapters.Finding{
		{Subject: "token", Detail: "signs in as @" + me.handle},
		c.checkAppToken(ctx, c.profiles.lookUp(ctx, me.userID).appID),
	}
	findings = append(findings, scopeFindings(me, required.Scenes)...)
	findings = append(findings, checkInteractions(me, required.SlashCommand))
	for _, need := range required.Scenes {
		if need.Location.Scene != "" {
			findings = append(findings, c.checkScene(ctx, need.Location))
		}
	}
	return findings
}

// checkAppToken asks for a socket's address and never dials it: an open socket would take a
// share of a running gateway's events.
func (c *chat) checkAppToken(ctx context.Context, botAppID string) adapters.Finding {
	_, _, err := c.api.StartSocketModeContext(ctx)
	err = c.translateError(connectionsOpen, err)
	if app := appOfToken.FindStringSubmatch(c.appToken); err == nil && app != nil && botAppID != "" && app[1] != botAppID {
		err = &adapters.PermanentError{Cause: "it is from another app than token", Fix: "take both from the same app"}
	}
	return adapters.Finding{Subject: "appToken", Detail: "may open Socket Mode connections", Err: err}
}

// scopeFindings leaves a channel's history scope to checkScene, where Slack names the right one.
func scopeFindings(me *account, required []adapters.SceneRequirement) []adapters.Finding {
	const subject = "scopes"
	if len(me.scopes) == 0 {
		return []adapters.Finding{{Subject: subject, Minor: true, Err: &adapters.PermanentError{
			Cause: "Slack's response does not list them", Fix: "let the header X-OAuth-Scopes through the proxy",
		}}}
	}
	needed := []string{"chat:write"}
	if slices.ContainsFunc(required, func(d adapters.SceneRequirement) bool { return d.Personas }) {
		needed = append(needed, customizeScope)
	}
	if slices.ContainsFunc(required, func(d adapters.SceneRequirement) bool { return d.Location.Scene == "" }) {
		needed = append(needed, "im:history")
	}
	missingError := func(scopes []string) error {
		missing := strings.Join(slices.DeleteFunc(slices.Clone(scopes), me.hasScope), ", ")
		if missing == "" {
			return nil
		}
		return &adapters.PermanentError{Cause: "the app lacks " + missing, Fix: fmt.Sprintf(fixScope, missing)}
	}
	findings := []adapters.Finding{{Subject: subject, Detail: strings.Join(needed, ", "), Err: missingError(needed)}}
	if err := missingError(optionalScopes); err != nil {
		findings = append(findings, adapters.Finding{Subject: subject + " for names, files, reactions and notices to admins", Err: err, Minor: true})
	}
	return findings
}

// checkInteractions goes by the scope, since no call shows an app's commands or whether it is interactive.
func checkInteractions(me *account, hasCommand bool) adapters.Finding {
	f := adapters.Finding{Subject: "buttons", Detail: "the app has the scope " + commandsScope, Minor: true}
	fix := "turn on Interactivity, add that scope, and reinstall the app"
	if hasCommand {
		f.Subject += " and /" + adapters.SlashCommand
		fix = "turn on Interactivity, create the slash command /" + adapters.SlashCommand + ", and reinstall the app"
	}
	if !me.hasScope(commandsScope) {
		f.Err = &adapters.PermanentError{Cause: "the app lacks the scope " + commandsScope + ", so people have only the typed commands", Fix: fix}
	}
	return f
}

// checkScene reads a conversation's history, which Slack shows only to a bot that is in it.
func (c *chat) checkScene(ctx context.Context, t adapters.Location) adapters.Finding {
	var info struct {
		baseResponse
		Channel struct {
			Name     string `json:"name"`
			Archived bool   `json:"is_archived"`
		} `json:"channel"`
	}
	f := adapters.Finding{Subject: "channel " + string(t.Scene), Detail: "the bot is in it, and may read it"}
	// This needs an optional scope. Reading the history reports any other error.
	if c.call(ctx, "conversations.info", url.Values{"channel": {string(t.Scene)}}, &info) == nil && info.Channel.Name != "" {
		f.Subject = "#" + info.Channel.Name
	}
	method := "conversations.history"
	if t.Thread != "" {
		method, f.Subject = "conversations.replies", f.Subject+", thread "+string(t.Thread)
	}
	f.Err = c.call(ctx, method, url.Values{"channel": {string(t.Scene)}, "ts": {string(t.Thread)}, "limit": {"1"}}, &baseResponse{})
	switch {
	case info.Channel.Archived:
		f.Err = &adapters.PermanentError{Cause: "it is archived", Fix: fixes["is_archived"]}
	case refusalCode(f.Err) == "thread_not_found":
		f.Err = &adapters.PermanentError{Cause: "there is no such thread", Fix: "set threadId to its first message's timestamp, such as 1712345678.000200"}
	}
	return f
}
