// Package confine runs a program so that it reaches only the system's folders, its own files, and
// what its Policy lists. It uses bubblewrap or Landlock on Linux, and sandbox-exec on macOS.
//
// The probe and Landlock start the current executable again. This package's init function takes
// that run over before main begins, so a program that imports it has nothing to set up.
package confine

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters/internal/child"
)

// Policy says what a program may reach. The zero Policy confines it, with no network.
// Every path is absolute.
type Policy struct {
	// Network includes loopback, so the caller must protect its own listeners.
	Network bool
	// Read and Write are further files and folders. One that does not exist is left out.
	Read, Write []string
	// Wrapper, if set, is put before the program's argv, and does all the confining itself.
	// In it, {workspace} and {home} stand for those folders.
	Wrapper []string
	// Unconfined runs the program with all of our user's rights.
	Unconfined bool
	// Limits hold on Linux, however the program is confined.
	Limits Limits
	// Method is by default the best one that works here.
	Method  Method
	Gateway Gateway
}

// Limits bound the memory and the processes of a program and its descendants.
type Limits = child.Limits

// Contains reports whether a program under a Policy with no Network, no Write and with Limits reaches
// nothing but its workspace here, as the probe has shown, and stays within those limits.
func Contains() bool {
	_, err := Detect()
	return err == nil && child.CanLimit
}

// Gateway is what the gateway keeps from every program. Every path is absolute.
type Gateway struct {
	// Files are hidden whatever a Policy lists. So are the files beside one whose names begin with
	// its name, such as greenroom.db-wal, and environment files such as .env. The rest of its
	// folder is treated as one of Folders.
	Files []string
	// Folders are hidden, except for the program's own files and for what a Policy lists in them.
	Folders []string
	// Workspaces are hidden, except for the job's own and for what a Policy lists in them. A folder
	// that holds many can stand for them. If one lies inside another, jobs in the outer one cannot
	// add files at its top.
	Workspaces []string
	// Cache holds the private homes; by default, greenroom/homes in the user's cache folder.
	Cache string
}

// Job is one run of a program. Its Dir is readable only if it is the Workspace, or the Policy lists it.
type Job struct {
	child.Program
	// Workspace is the folder that it may write, if any. Jobs in one workspace share a private home.
	Workspace string
	// Name tells apart the homes of jobs that have no workspace.
	Name string
	// Home, if set, is the job's own private home, from Gateway.OwnHome.
	Home string
	// Bridge, if set, is the one address that the job can reach without Network.
	Bridge *Bridge
}

// Run is child.Program.Run under the policy. If no method works, the program is not started.
func (p Policy) Run(ctx context.Context, job Job) (child.Exit, error) {
	if job.Limits = p.Limits; p.Unconfined || len(job.Argv) == 0 {
		return job.Run(ctx)
	}
	defer job.Stdin.Close()
	defer job.Stdout.Close()
	if len(p.Wrapper) > 0 {
		return p.runWrapped(ctx, job)
	}
	method, err := p.method()
	if err != nil {
		return child.Exit{}, err
	}
	return p.runWith(ctx, method, job)
}

// BuiltIn reports whether the policy needs one of this package's methods.
func (p Policy) BuiltIn() bool { return !p.Unconfined && len(p.Wrapper) == 0 }

func (p Policy) method() (Method, error) {
	if p.Method != "" {
		return p.Method, p.Method.Probe()
	}
	support, err := Detect()
	return support.Method, err
}

func (p Policy) runWith(ctx context.Context, method Method, job Job) (child.Exit, error) {
	if _, err := os.Stat(cmp.Or(job.Dir, ".")); err != nil {
		return child.Exit{}, child.StartError(err)
	}
	own, err := p.Gateway.openPrivateFolders(job)
	if err != nil {
		return child.Exit{}, child.StartError(err)
	}
	defer own.close()
	view, err := p.viewFor(job, own.home, own.temp)
	if err != nil {
		return child.Exit{}, child.StartError(err)
	}
	job.Argv = slices.Concat([]string{view.program}, job.Argv[1:])
	job.Dir, job.Env = view.dir, view.environment(job.Env, own, p.Network)
	if p.Network {
		job.Bridge = nil
	}
	if job.Bridge != nil {
		done, err := job.Bridge.prepare(method, &job.Program)
		if err != nil {
			return child.Exit{}, err
		}
		defer done()
	}
	program, err := method.wrap(job, view.flatten(), p.Network)
	if err != nil {
		return child.Exit{}, child.StartError(err)
	}
	return program.Run(ctx)
}

func (p Policy) runWrapped(ctx context.Context, job Job) (child.Exit, error) {
	own, err := p.Gateway.openPrivateFolders(job)
	if err != nil {
		return child.Exit{}, child.StartError(err)
	}
	defer own.close()
	// With no workspace, Dir may hold the gateway's files, so it is not what a wrapper should mount.
	folders := strings.NewReplacer("{workspace}", cmp.Or(job.Workspace, own.home), "{home}", own.home)
	var argv []string
	for _, arg := range p.Wrapper {
		argv = append(argv, folders.Replace(arg))
	}
	job.Argv = append(argv, job.Argv...)
	return job.Run(ctx)
}
