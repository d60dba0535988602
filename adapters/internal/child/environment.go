package child

import (
	"maps"
	"os"
	"slices"
)

// inherited are the variables that programs need in order to work, and that hold no secret.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "TZ", "TMPDIR", "TMP", "TEMP",
	"LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME",
	// Windows
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE", "PROGRAMDATA",
	"PROGRAMFILES", "PROGRAMFILES(X86)", "SYSTEMDRIVE", "SYSTEMROOT", "USERNAME", "USERPROFILE", "WINDIR",
}

// Environment returns a program's variables, each name once. It never returns nil, which os/exec
// takes to mean all of ours.
func Environment(extra map[string]string) []string {
	env := []string{}
	for _, name := range inherited {
		_, replaced := extra[name]
		if value, ok := os.LookupEnv(name); ok && !replaced {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		env = append(env, name+"="+extra[name])
	}
	return env
}
