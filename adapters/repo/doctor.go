package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

// Diagnose checks git, and that the repository can be read and pushed to. It changes neither the repository nor the mirror.
func (s *Source) Diagnose(ctx context.Context, _ adapters.Requirements) []adapters.Finding {
	reading := adapters.Finding{Subject: "repository " + s.URL}
	fail := func(f adapters.Finding, err error, fix string) adapters.Finding {
		f.Err = &adapters.PermanentError{Cause: err.Error(), Fix: fix}
		return f
	}
	dir, err := os.MkdirTemp("", "greenroom-doctor-")
	if err != nil {
		return []adapters.Finding{fail(reading, err, "set TMPDIR to a folder that can be written")}
	}
	defer os.RemoveAll(dir)
	trial := *s
	trial.Dir = dir
	if err := trial.checkVersion(ctx); err != nil {
		return []adapters.Finding{fail(reading, err, "install git 2.31 or later")}
	}
	base, err := trial.findBase(ctx)
	if err != nil {
		return []adapters.Finding{fail(reading, err, "check workspace.repo and workspace.base, and that the token, or git as the gateway's user, may read the repository")}
	}
	reading.Detail = "copies begin from " + base

	pushing := adapters.Finding{Subject: "pushing to " + s.URL, Detail: "allowed", Minor: true} // Without it, the room gets a patch.
	if _, err := trial.remote(ctx, "push", "--dry-run", "--quiet", "--", s.URL, ":refs/heads/"+branchPrefix+"doctor"); err != nil {
		pushing = fail(pushing, err, "give the token permission to write contents and pull requests, or give the gateway's user a key that may push")
	}
	return append([]adapters.Finding{reading, pushing}, s.DiagnoseSetup()...)
}

// DiagnoseSetup looks for the program of setup, if there is one.
func (s *Source) DiagnoseSetup() []adapters.Finding {
	if len(s.Setup) == 0 {
		return nil
	}
	program, err := exec.LookPath(s.Setup[0])
	if err != nil {
		err = &adapters.PermanentError{Cause: err.Error(), Fix: "install the program on this machine's PATH; for a script in the repository, begin with its interpreter, as in [sh, setup.sh]"}
	}
	return []adapters.Finding{{Subject: "workspace.setup", Detail: program, Err: err}}
}

func (s *Source) checkVersion(ctx context.Context) error {
	out, err := s.git(ctx, nil, "version")
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(string(out), "git version %d.%d", &major, &minor); err == nil && major*1000+minor < 2031 {
		return fmt.Errorf("%s is too old", strings.TrimSpace(string(out)))
	}
	return nil
}

func (s *Source) findBase(ctx context.Context) (base string, err error) {
	err = s.changeRefs(ctx, func() error {
		if base = s.Base; base == "" {
			base, err = s.defaultBranch(ctx)
			return err
		}
		out, err := s.remote(ctx, "ls-remote", "--", s.URL, "refs/heads/"+base)
		if err == nil && len(out) == 0 {
			err = errors.New("it has no branch " + base)
		}
		return err
	})
	return base, err
}
