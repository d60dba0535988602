package confine

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// toolchainMarkers each show that the folder above a bin folder holds one toolchain and nothing else:
// Go, a Python environment, conda, Node, Java or Rust.
var toolchainMarkers = []string{"pkg/tool", "pyvenv.cfg", "conda-meta", "include/node", "lib/jvm.cfg", "lib/rustlib"}

var javaScriptExtensions = []string{".js", ".mjs", ".cjs", ".ts", ".mts"}

// maxInterpreters is how many scripts the kernel lets name each other as interpreter.
const maxInterpreters = 4

// findProgram returns the absolute path of a name on our PATH, or of a path that may be relative to dir.
func findProgram(name, dir string) (string, error) {
	if filepath.Base(name) != name {
		name = absolute(dir, name)
	}
	return exec.LookPath(name)
}

// allowProgram allows the program's own files: the executable, the files that its arguments name,
// their interpreters and libraries, and the toolchains on PATH.
func (v *view) allowProgram(job Job) {
	v.allowCode(v.program, maxInterpreters)
	for _, arg := range job.Argv[1:] {
		if path := absolute(v.dir, arg); isFile(path) {
			v.allowCode(path, maxInterpreters)
		}
	}
	for _, dir := range filepath.SplitList(cmp.Or(job.Env["PATH"], os.Getenv("PATH"))) {
		if filepath.IsAbs(dir) {
			v.allowToolchain(filepath.Clean(dir))
		}
	}
}

// allowOwn allows reading, except inside a workspace.
func (v *view) allowOwn(path string) bool {
	return !withinAny(realPath(path), v.writable) && v.allow(path, readOnly)
}

func (v *view) allowCode(path string, interpreters int) {
	if !v.allowOwn(path) {
		return
	}
	v.programDirs = append(v.programDirs, filepath.Dir(path))
	resolved := realPath(path)
	for _, dir := range []string{filepath.Dir(path), filepath.Dir(resolved)} {
		if prefix := filepath.Dir(dir); !v.allowToolchain(dir) && filepath.Base(dir) == "bin" && !isPersonal(prefix) {
			for _, name := range []string{"lib", "lib64", "libexec"} {
				v.allowOwn(filepath.Join(prefix, name))
			}
		}
	}
	if before, _, found := strings.Cut(resolved, "/node_modules/"); found {
		v.allowOwn(before + "/node_modules")
	}
	if slices.Contains(javaScriptExtensions, filepath.Ext(resolved)) {
		for dir := filepath.Dir(resolved); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			v.allowOwn(filepath.Join(dir, "node_modules"))
			v.allowOwn(filepath.Join(dir, "package.json"))
		}
	}
	if interpreters > 0 {
		for _, interpreter := range interpretersOf(resolved) {
			v.allowCode(interpreter, interpreters-1)
		}
	}
}

// allowToolchain allows the toolchain whose programs are in dir, if there is one.
// A folder named shims is that of a version manager, such as pyenv.
func (v *view) allowToolchain(dir string) bool {
	prefix := filepath.Dir(dir)
	marked := func(marker string) bool { return exists(filepath.Join(prefix, marker)) }
	isToolchain := filepath.Base(dir) == "bin" && slices.ContainsFunc(toolchainMarkers, marked) ||
		filepath.Base(dir) == "shims" && slices.ContainsFunc([]string{"versions", "installs"}, marked)
	return isToolchain && !isPersonal(prefix) && v.allowOwn(prefix)
}

// isPersonal reports whether a folder holds a person's data, even if software was installed into it.
func isPersonal(folder string) bool {
	home, err := os.UserHomeDir()
	return filepath.Base(folder) == ".local" || folder == "/" || err == nil && within(realPath(home), realPath(folder))
}

// interpretersOf returns the programs that a script's #! line names: one, or env and what it starts.
func interpretersOf(script string) []string {
	line, _, _ := bytes.Cut(head(script, 256), []byte("\n"))
	text, isScript := strings.CutPrefix(string(line), "#!")
	words := strings.Fields(text)
	if !isScript || len(words) == 0 || !filepath.IsAbs(words[0]) {
		return nil
	}
	if filepath.Base(words[0]) == "env" {
		for _, word := range words[1:] {
			if path, err := exec.LookPath(word); err == nil && filepath.IsAbs(path) {
				return []string{words[0], path}
			}
		}
	}
	return words[:1]
}

// head returns the start of a regular file, or nothing.
func head(path string, limit int64) []byte {
	if !isFile(path) {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, limit))
	return data
}

// goModuleCache returns where the gateway's user keeps Go modules, or "".
func goModuleCache() string {
	if dir := os.Getenv("GOMODCACHE"); filepath.IsAbs(dir) {
		return dir
	}
	if paths := filepath.SplitList(os.Getenv("GOPATH")); len(paths) > 0 && filepath.IsAbs(paths[0]) {
		return filepath.Join(paths[0], "pkg", "mod")
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, "go", "pkg", "mod")
	}
	return ""
}
