package confine

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// systemPaths are what every program may read.
func systemPaths() []string {
	paths := []string{"/usr", "/bin", "/sbin", "/nix/store"}
	if runtime.GOOS == "darwin" {
		paths = append(paths, "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple",
			"/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app", "/opt/homebrew", "/opt/local",
			"/var/db/timezone", "/var/db/dyld", "/var/db/xcode_select_link", "/var/select")
	} else {
		paths = append(paths, "/lib", "/lib32", "/lib64", "/libx32", "/snap", "/run/current-system/sw", "/home/linuxbrew/.linuxbrew",
			"/sys/devices/system/cpu", "/sys/fs/cgroup", "/sys/kernel/mm/transparent_hugepage")
	}
	entries, _ := os.ReadDir("/etc")
	for _, pattern := range etcPaths {
		if !strings.Contains(pattern, "*") {
			paths = append(paths, "/etc/"+pattern)
			continue
		}
		for _, entry := range entries {
			if matched, _ := filepath.Match(pattern, entry.Name()); matched {
				paths = append(paths, "/etc/"+entry.Name())
			}
		}
	}
	return paths
}

// etcPaths are the parts of /etc that programs need. The rest is left out, since a service's
// environment file, or another service's password, may be anywhere there.
var etcPaths = strings.Fields(`
	alternatives ld.so.* ld-musl-* passwd group nsswitch.conf os-release debian_version shells
	hosts host.conf resolv.conf gai.conf services protocols networks
	localtime timezone locale.alias mime.types magic terminfo fonts papersize
	ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates crypto-policies
	pki/ca-trust pki/java pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf
	gitconfig java* python* perl php mono R texmf ImageMagick*`)

// softwareFolders hold the system's programs, so they are never hidden whole, even if one of the
// gateway's files lies directly in them.
var softwareFolders = strings.Fields(`
	/usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/share /usr/local/bin /usr/local/lib /usr/local/share /opt/homebrew/bin`)

// settingsFolders lie inside systemPaths, and are to them what /etc is to the system.
func settingsFolders() []string {
	if runtime.GOOS == "darwin" {
		return []string{"/usr/local/var", "/opt/homebrew/var"} // Homebrew's programs need its etc, for certificates.
	}
	return []string{"/usr/local/etc"}
}

// devices are what every program may read and write.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}
