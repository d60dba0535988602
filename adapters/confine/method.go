package confine

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/child"
)

// Method is a way to confine a program.
type Method string

// The methods.
const (
	Bubblewrap  Method = "bubblewrap"
	Landlock    Method = "Landlock"
	SandboxExec Method = "sandbox-exec"
)

// Methods lists those of this operating system, best first.
func Methods() []Method {
	switch runtime.GOOS {
	case "linux":
		return []Method{Bubblewrap, Landlock}
	case "darwin":
		return []Method{SandboxExec}
	default:
		return nil
	}
}

// Support is what the probes found on this machine.
type Support struct {
	// Method is the best one that works.
	Method Method
	// Rejected says, for each better method, why it does not work.
	Rejected []string
}

func (s Support) String() string {
	if len(s.Rejected) == 0 {
		return string(s.Method)
	}
	return string(s.Method) + " (not " + strings.Join(s.Rejected, "; not ") + ")"
}

// Detect probes the methods in order. If none works, the error is an *adapters.PermanentError.
func Detect() (Support, error) {
	var s Support
	for _, method := range Methods() {
		err := method.Probe()
		if err == nil {
			s.Method = method
			return s, nil
		}
		s.Rejected = append(s.Rejected, fmt.Sprintf("%s: %v", method, err))
	}
	failure := &adapters.PermanentError{
		Cause: "programs cannot be confined on " + runtime.GOOS,
		Fix:   "give each command and MCP program a wrapper, or confine: false",
	}
	if len(s.Rejected) > 0 {
		failure.Cause = "programs cannot be confined here (" + strings.Join(s.Rejected, "; ") + ")"
	}
	if runtime.GOOS == "linux" {
		failure.Fix = "install bubblewrap, or " + failure.Fix
	}
	return s, failure
}

// gaps lists what the method does not stop on this machine.
func (m Method) gaps() []string {
	gaps := []string{"using up CPU, memory or disk", "a program with network reaching other local services"}
	switch m {
	case Landlock:
		return append(gaps, landlockGaps()...)
	case SandboxExec:
		return append(gaps, "seeing whether a file exists", "leaving a detached process behind")
	default:
		return gaps
	}
}

// wrap returns a program that runs the job, whose Argv[0] and Dir are absolute, with only these files.
func (m Method) wrap(job Job, files fileSet, network bool) (child.Program, error) {
	switch p := job.Program; m {
	case Bubblewrap:
		return wrapBubblewrap(p, files, network)
	case Landlock:
		return wrapLandlock(p, files, network)
	case SandboxExec:
		return wrapSandboxExec(p, files, network, job.Bridge), nil
	default:
		return p, fmt.Errorf("%q is not a method of confinement", m)
	}
}
