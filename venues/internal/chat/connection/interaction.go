package connection

import (
	"context"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/intake/chatcmd"
)

// interactionTimeout is far below the quarter of an hour for which platforms take a reply.
const interactionTimeout = time.Minute

// Interact implements adapters.InteractionListener.
func (l *listener) Interact(ctx context.Context, i adapters.Interaction) string {
	ctx, cancel := context.WithTimeout(ctx, interactionTimeout)
	defer cancel()
	i.Location.Platform = string(l.platform)
	reply, err := l.Intake.Interact(ctx, l.name, i)
	if err != nil {
		l.log.Warn("a click or a slash command could not be handled", "error", err)
		return "I could not do that just now. Please try again."
	}
	return reply
}

// registerCommand tells the platform of the slash command, if this is the bot that has it. The bot works without.
func (b *bot) registerCommand(ctx context.Context) {
	registrar, ok := b.chat.(adapters.CommandRegistrar)
	if !ok || b.Engine.Settings().SlashCommandBot(b.platform) != b.name || b.hasCommand.Swap(true) {
		return
	}
	for retry := newBackOff(); ctx.Err() == nil; {
		err := registrar.RegisterCommand(ctx, chatcmd.Subcommands())
		if err == nil || ctx.Err() != nil {
			return
		}
		if b.log.Warn("the slash command could not be registered", "error", err); adapters.IsPermanent(err) {
			return
		}
		sleep(ctx, waitAfter(err, retry))
	}
}
