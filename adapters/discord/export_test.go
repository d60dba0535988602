package discord

import (
	"time"

	"github.com/greenroom/greenroom/adapters"
)

const QueueSize = queueSize

func SetHandshakeTimeout(c adapters.Chat, d time.Duration) { c.(*chat).handshakeTimeout = d }
