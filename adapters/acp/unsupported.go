package acp

import (
	"context"

	sdk "github.com/coder/acp-go-sdk"
)

// unsupported answers the methods of the protocol that the gateway does not offer.
type unsupported struct{}

func (unsupported) CompleteElicitation(context.Context, sdk.CompleteElicitationNotification) error {
	return nil
}

func (unsupported) CreateElicitation(context.Context, sdk.CreateElicitationRequest) (none sdk.CreateElicitationResponse, _ error) {
	return none, sdk.NewMethodNotFound("elicitation/create")
}

func (unsupported) ReadTextFile(context.Context, sdk.ReadTextFileRequest) (none sdk.ReadTextFileResponse, _ error) {
	return none, sdk.NewMethodNotFound("fs/read_text_file")
}

func (unsupported) WriteTextFile(context.Context, sdk.WriteTextFileRequest) (none sdk.WriteTextFileResponse, _ error) {
	return none, sdk.NewMethodNotFound("fs/write_text_file")
}

func (unsupported) CreateTerminal(context.Context, sdk.CreateTerminalRequest) (none sdk.CreateTerminalResponse, _ error) {
	return none, sdk.NewMethodNotFound("terminal/create")
}

func (unsupported) KillTerminal(context.Context, sdk.KillTerminalRequest) (none sdk.KillTerminalResponse, _ error) {
	return none, sdk.NewMethodNotFound("terminal/kill")
}

func (unsupported) TerminalOutput(context.Context, sdk.TerminalOutputRequest) (none sdk.TerminalOutputResponse, _ error) {
	return none, sdk.NewMethodNotFound("terminal/output")
}

func (unsupported) ReleaseTerminal(context.Context, sdk.ReleaseTerminalRequest) (none sdk.ReleaseTerminalResponse, _ error) {
	return none, sdk.NewMethodNotFound("terminal/release")
}

func (unsupported) WaitForTerminalExit(context.Context, sdk.WaitForTerminalExitRequest) (none sdk.WaitForTerminalExitResponse, _ error) {
	return none, sdk.NewMethodNotFound("terminal/wait_for_exit")
}
