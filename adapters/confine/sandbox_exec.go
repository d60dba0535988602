package confine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters/internal/child"
)

// baseProfile lets a program start. Its sysctls leave out kern.procargs2, which holds another
// process's environment. No profile here has been run on macOS; the probe rejects one that fails.
const baseProfile = `(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.max") (sysctl-name-prefix "vm.")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.version" "kern.usrstack64" "kern.secure_kernel" "sysctl.proc_cputype"))
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read-metadata)
(allow file-read* (literal "/"))
(allow file-read* file-write-data (subpath "/dev/fd"))
`

const networkProfile = `(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow sysctl-read (sysctl-name-prefix "net.") (sysctl-name-prefix "kern.ipc."))
(allow mach-lookup (global-name "com.apple.trustd" "com.apple.trustd.agent" "com.apple.networkd"
  "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"))
`

// wrapSandboxExec passes each path as a parameter, so that none is read as part of the profile.
func wrapSandboxExec(p child.Program, files fileSet, network bool, bridge *Bridge) child.Program {
	argv := []string{"/usr/bin/sandbox-exec"}
	var profile strings.Builder
	profile.WriteString(baseProfile)
	if network {
		profile.WriteString(networkProfile)
	}
	if bridge != nil {
		fmt.Fprintf(&profile, "(allow network-outbound (remote ip \"localhost:%d\"))\n", bridge.Port)
	}
	allow := func(operations, match, path string) {
		name := fmt.Sprint("P", len(argv)/2)
		argv = append(argv, "-D", name+"="+path)
		fmt.Fprintf(&profile, "(allow %s (%s (param %q)))\n", operations, match, name)
	}
	for _, device := range devices {
		allow("file-read* file-write-data", "literal", device)
	}
	allow("file-read*", "literal", p.Dir) // getcwd opens it.
	for _, folder := range files.Partial {
		allow("file-read*", "literal", folder.Path)
	}
	for _, g := range files.Grants {
		operations := "file-read* file-map-executable"
		if g.Write {
			operations += " file-write*"
		}
		allow(operations, "subpath", g.Path)
	}
	p.Argv = slices.Concat(argv, []string{"-p", profile.String(), "--"}, p.Argv)
	return p
}
