package workspace

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
)

// Patterns for the last part of a path, in lower case.
var (
	secretNames = []string{
		"*.env", ".env.*", ".env-*", ".env_*", ".envrc", ".netrc", "_netrc", ".pgpass", ".npmrc", ".pypirc", ".git-credentials",
		"*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*",
	}
	publicNames   = []string{"*.example", "*.sample", "*.template", "*.dist", "*.pub"}
	secretFolders = []string{".ssh", ".aws", ".gnupg"}
)

var errSecretFile = fmt.Errorf("it may hold secrets, so it is %w unless the operator lists it in workspace.allowFiles", agents.ErrOutsideAuthority)

// checkNotSecret refuses an environment or key file, and a link to one, unless the folder allows it.
func (s scope) checkNotSecret(at target) error {
	names := []string{at.path}
	for name, rest := at.path, ""; name != "."; name, rest = path.Dir(name), path.Join(path.Base(name), rest) {
		if resolved, err := filepath.EvalSymlinks(filepath.Join(s.dir, name)); err == nil {
			names = append(names, path.Join(filepath.ToSlash(s.relative(resolved)), rest))
			break
		}
	}
	for _, name := range names {
		if isSecretFile(name) && !matchesAny(s.allowFiles, name) {
			return errSecretFile
		}
	}
	return nil
}

func isSecretFile(name string) bool {
	parts := strings.Split(strings.ToLower(name), "/")
	last := strings.TrimRight(parts[len(parts)-1], ". ~") // Windows ignores dots and spaces there, and editors mark backups with ~.
	inSecretFolder := slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(secretFolders, part) })
	return (inSecretFolder || matchesAny(secretNames, last)) && !matchesAny(publicNames, last)
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // A malformed pattern matches nothing.
		return matched
	})
}
