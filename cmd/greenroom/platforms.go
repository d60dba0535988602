package main

// The chat platforms. Each package registers its adapters.Platform.
import (
	_ "github.com/greenroom/greenroom/adapters/discord"
	_ "github.com/greenroom/greenroom/adapters/matrix"
	_ "github.com/greenroom/greenroom/adapters/slack"
	_ "github.com/greenroom/greenroom/adapters/telegram"
)
