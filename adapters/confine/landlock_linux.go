package confine

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	llsyscall "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/greenroom/greenroom/adapters/internal/child"
)

// The first version of Landlock's ABI that can restrict each of these.
const (
	abiRename      = 2
	abiTruncate    = 3
	abiSignals     = 6
	abiUnixSockets = 9
)

// landlockConfigs are by ABI version, from 1. None is best-effort, which could restrict nothing and succeed.
var landlockConfigs = []landlock.Config{
	landlock.V1, landlock.V2, landlock.V3, landlock.V4, landlock.V5, landlock.V6, landlock.V7, landlock.V8, landlock.V9,
}

// landlockABI is the version that we use, or 0 if the kernel offers none. Tests lower it.
var landlockABI = func() int {
	version, err := llsyscall.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	return min(version, len(landlockConfigs))
}

// landlockVariable carries a landlockRequest to the new process.
const landlockVariable = "GREENROOM_CONFINE"

type landlockRequest struct {
	ABI     int
	Files   fileSet
	Network bool
	// Env takes effect only once the process is restricted, since it may steer the loader.
	Env []string
}

func landlockGaps() []string {
	gaps := []string{
		"seeing whether a file exists", "changing the mode or times of the gateway user's files",
		"reading other processes' command lines", "leaving a detached process behind",
	}
	if landlockABI() < abiSignals {
		gaps = append(gaps, "signalling or killing the gateway")
	}
	if landlockABI() < abiTruncate {
		gaps = append(gaps, "emptying a readable file of the gateway's user")
	}
	return gaps
}

// wrapLandlock starts our own executable, which restricts itself and then becomes the program.
func wrapLandlock(p child.Program, files fileSet, network bool) (child.Program, error) {
	if landlockABI() == 0 {
		return p, errors.New("the kernel lacks it, has it turned off, or filters its system calls")
	}
	request, err := json.Marshal(landlockRequest{ABI: landlockABI(), Files: files, Network: network, Env: child.Environment(p.Env)})
	// This path still works after an upgrade has replaced the file.
	p.Argv, p.Env = slices.Concat([]string{"/proc/self/exe", landlockArg}, p.Argv), map[string]string{landlockVariable: string(request)}
	return p, err
}

// execUnderLandlock returns only if it fails.
func execUnderLandlock(argv []string) error {
	var request landlockRequest
	if json.Unmarshal([]byte(os.Getenv(landlockVariable)), &request) != nil || request.ABI < 1 || request.ABI > len(landlockConfigs) {
		return errors.New(landlockArg + " is for the gateway's own use")
	}
	runtime.LockOSThread() // Each restriction binds this thread, which is the one that exec keeps.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("set no_new_privs: %w", err)
	}
	if err := restrictFiles(request.ABI, request.Files); err != nil {
		return fmt.Errorf("restrict files: %w", err)
	}
	// Root's capabilities would let it read other processes' memory. With no_new_privs, exec restores none.
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	if err := restrictSystemCalls(request.ABI, request.Network); err != nil {
		return fmt.Errorf("restrict sockets: %w", err)
	}
	return fmt.Errorf("the program could not start: %w", unix.Exec(argv[0], argv, request.Env))
}

func restrictFiles(abi int, files fileSet) error {
	// Landlock itself denies the environment, memory and open files of processes outside the sandbox.
	rules := []landlock.Rule{landlock.RODirs("/proc").IgnoreIfMissing(), landlock.RWFiles(devices...).IgnoreIfMissing()}
	for _, g := range files.Grants {
		rules = append(rules, landlockRule(abi, g).IgnoreIfMissing())
	}
	for _, folder := range files.Partial {
		if !folder.HidesFolder {
			rules = append(rules, landlock.PathAccess(llsyscall.AccessFSReadDir, folder.Path))
		}
	}
	config := landlockConfigs[abi-1]
	config.HandledAccessNet = 0 // Its rules are by port, and miss some protocols; seccomp denies the sockets.
	ruleset, flags, err := config.NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)
	return llsyscall.LandlockRestrictSelf(ruleset, flags)
}

func landlockRule(abi int, g grant) landlock.FSRule {
	switch folder := isFolder(g.Path); {
	case !g.Write && folder:
		return landlock.RODirs(g.Path)
	case !g.Write:
		return landlock.ROFiles(g.Path)
	case !folder:
		return landlock.RWFiles(g.Path).WithIoctlDev().WithResolveUnix()
	case abi < abiRename:
		return landlock.RWDirs(g.Path)
	default:
		return landlock.RWDirs(g.Path).WithRefer().WithResolveUnix()
	}
}
