package command

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/greenroom/greenroom/adapters"
)

// Diagnose looks for the program, and for paths that confinement would keep from it. It does not run it.
func (c *command) Diagnose(context.Context, adapters.Requirements) []adapters.Finding {
	job, policy := c.job(c.opts.Workspace), c.opts.Confinement
	var program string
	if argv := slices.Concat(policy.Wrapper, job.Argv); len(argv) > 0 {
		program = argv[0]
	}
	if filepath.Base(program) != program && !filepath.IsAbs(program) {
		program = filepath.Join(job.Dir, program)
	}
	f := adapters.Finding{Subject: "command " + c.opts.Name}
	path, err := exec.LookPath(program)
	if err != nil {
		f.Err = &adapters.PermanentError{Cause: err.Error(), Fix: "install the program on this machine's PATH, or begin argv with the path of an executable file"}
		return []adapters.Finding{f}
	}
	f.Detail = "runs " + path + ", " + policy.Describe()
	f.Err = policy.ReadAdvice(job, "")
	f.Minor = f.Err != nil // It is a guess.
	return []adapters.Finding{f}
}
