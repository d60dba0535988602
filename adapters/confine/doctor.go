package confine

import (
	"bytes"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/greenroom/greenroom/adapters"
)

// maxScriptBytes is how much of a script is searched for the paths that it uses.
const maxScriptBytes = 64 << 10

// Diagnose says which method is in force, and what it does not stop.
func Diagnose() adapters.Finding {
	support, err := Detect()
	if err != nil {
		return adapters.Finding{Subject: "confinement", Err: err}
	}
	return adapters.Finding{Subject: "confinement", Detail: support.String() + ". It does not stop: " + strings.Join(support.Method.gaps(), "; ")}
}

// Describe says in a few words how a program is confined.
func (p Policy) Describe() string {
	if p.Unconfined {
		return "not confined"
	}
	if len(p.Wrapper) > 0 {
		return "confined only by its wrapper, " + filepath.Base(p.Wrapper[0]) + ", and taken to have network"
	}
	switch _, err := p.method(); {
	case err != nil:
		return "but cannot be confined here"
	case p.Network:
		return "confined, with network"
	default:
		return "confined, with no network"
	}
}

// ReadAdvice returns an *adapters.PermanentError with the read line to add, if the job seems to need
// paths that it cannot read, or else nil. It runs nothing, and judges by the job's arguments,
// variables and scripts, and by output: what the program printed when it failed, if it did.
func (p Policy) ReadAdvice(job Job, output string) error {
	if !p.BuiltIn() || len(job.Argv) == 0 {
		return nil
	}
	v, err := p.viewFor(job)
	if err != nil {
		return nil // Running it gives this error.
	}
	var missing []string
	for _, path := range v.wantedPaths(p, job, output) {
		path = filepath.Clean(path)
		resolved := realPath(path)
		grantable := !slices.Contains(v.secrets, resolved) && !withinAny(resolved, []string{"/proc", "/dev", "/sys"})
		if grantable && exists(path) && !v.readable(path) && !isPersonal(path) && resolved != realPath("/tmp") {
			missing = append(missing, path)
		}
	}
	if len(missing) == 0 {
		return p.listingAdvice(v, output)
	}
	slices.Sort(missing)
	missing = slices.Compact(missing)
	var quoted []string
	for _, path := range slices.Concat(p.Read, missing) {
		quoted = append(quoted, strconv.Quote(path))
	}
	return &adapters.PermanentError{
		Cause: "it seems to need " + strings.Join(missing, ", ") + ", which it cannot read when confined",
		Fix:   "give it the line read: [" + strings.Join(quoted, ", ") + "], and list under write what it must change",
	}
}

// listingAdvice explains a failure where Landlock keeps the program from listing a folder that the policy
// gives it. Python, for one, lists a folder to import from it.
func (p Policy) listingAdvice(v *view, output string) error {
	if method, _ := p.method(); method != Landlock || output == "" {
		return nil
	}
	listed := realPaths(slices.Concat(p.Read, p.Write)...)
	for _, folder := range v.flatten().Partial {
		if folder.HidesFolder && slices.Contains(listed, folder.Path) {
			return &adapters.PermanentError{
				Cause: "under Landlock it cannot list " + folder.Path + ", which holds hidden folders",
				Fix:   "move its files into a folder of their own and put that under read, or install bubblewrap",
			}
		}
	}
	return nil
}

// wantedPaths may name paths that do not exist.
func (v *view) wantedPaths(p Policy, job Job, output string) []string {
	paths := []string{v.program}
	usesGo := filepath.Base(v.program) == "go"
	search := func(text, dir string) {
		for _, word := range strings.FieldsFunc(text, endsPath) {
			usesGo = usesGo || word == "go"
			if word = strings.TrimRight(word, "."); strings.ContainsAny(word, "/.") && strings.Trim(word, "/.") != "" {
				paths = append(paths, absolute(dir, word))
			} else if program, err := exec.LookPath(word); err == nil && !v.readable(program) {
				paths = append(paths, filepath.Dir(program), filepath.Dir(realPath(program)))
			}
		}
	}
	for i, arg := range slices.Concat([]string{v.program}, job.Argv[1:]) {
		path := absolute(v.dir, arg)
		if i > 0 && arg != "" {
			paths = append(paths, path)
			search(arg, v.dir)
		}
		resolved := realPath(path)
		if withinAny(resolved, v.writable) || slices.Contains(v.secrets, resolved) {
			continue // What an agent wrote must not advise the operator.
		}
		if v.inherits(resolved, readOnly) && !withinAny(resolved, realPaths(p.Read...)) {
			continue // It is part of the system, or of a toolchain.
		}
		if text := head(path, maxScriptBytes); len(text) > 0 && !bytes.Contains(text, []byte{0}) {
			search(string(text), filepath.Dir(path))
			if output != "" {
				paths = append(paths, filepath.Dir(path)) // An import need not name its file.
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(job.Env)) {
		if name != "PATH" {
			paths = append(paths, slices.DeleteFunc(filepath.SplitList(job.Env[name]), func(path string) bool { return !filepath.IsAbs(path) })...)
		}
	}
	search(output, v.dir)
	if usesGo && !p.Network && needsGoModules(job.Workspace) {
		paths = append(paths, goModuleCache())
	}
	return paths
}

func endsPath(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("\"'`:;,=()[]{}<>|&", r)
}

func needsGoModules(dir string) bool {
	return dir != "" && goModuleCache() != "" && exists(filepath.Join(dir, "go.sum")) && !exists(filepath.Join(dir, "vendor"))
}
