package command

import (
	"context"
	"os/exec"
	"path/filepath"

	"github.com/greenroom/greenroom/adapters"
)

// Diagnose looks for the program, and does not run it.
func (c *command) Diagnose(context.Context, adapters.Requirements) []adapters.Finding {
	var program string
	if len(c.opts.Argv) > 0 {
		program = c.opts.Argv[0]
	}
	if filepath.Base(program) != program && !filepath.IsAbs(program) {
		program = filepath.Join(c.opts.Dir, program)
	}
	path, err := exec.LookPath(program)
	if err != nil {
		err = &adapters.PermanentError{Cause: err.Error(), Fix: "install the program on the gateway's PATH, or begin argv with the path of an executable file"}
	}
	return []adapters.Finding{{Subject: "command " + c.opts.Name, Detail: "runs " + path, Err: err}}
}
