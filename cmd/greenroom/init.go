package main

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/config/catalog"
)

//go:embed starter
var starterFiles embed.FS

//go:embed starter/eval.yaml
var starterSuite []byte

// The teams that init writes.
const (
	productTeam = "product"
	supportTeam = "support"
)

func newInit(global *globals) *cobra.Command {
	platforms := append([]string{string(config.Sandbox)}, adapters.PlatformNames()...)
	choices := strings.Join(platforms[:len(platforms)-1], ", ") + " or " + platforms[len(platforms)-1]
	var platform, model, team, repo, builder string
	command := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a venues file and a team to start from",
		Long: `Write a venues file and a team to start from, and any file that the platform's setup needs.

It overwrites nothing: if any of these exists, it writes nothing at all.`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(command *cobra.Command, args []string) error {
			if platform = strings.ToLower(platform); !slices.Contains(platforms, platform) {
				return usageError(fmt.Sprintf("--platform must be %s, not %q", choices, platform))
			}
			if team = strings.ToLower(team); team != productTeam && team != supportTeam {
				return usageError(fmt.Sprintf("--team must be %s or %s, not %q", productTeam, supportTeam, team))
			}
			if repo != "" && (team == supportTeam || !config.IsRepoName(repo)) {
				return usageError("--repo takes a GitHub repository as OWNER/NAME, and cannot go with --team support; for another repository, set workspace.repo in the file")
			}
			file := global.file
			if len(args) == 1 {
				if filepath.IsAbs(file) {
					return usageError("give DIR, or an absolute path with -c, but not both")
				}
				file = filepath.Join(args[0], file)
			}
			s := starter{Platform: adapters.PlatformNamed(platform), Dir: filepath.Dir(file), Model: newStarterModel(model), Support: team == supportTeam, Repo: strings.TrimSuffix(repo, ".git"), file: filepath.Base(file)}
			if builder != "" {
				if err := s.useBuilder(builder); err != nil {
					return err
				}
			}
			templates := template.Must(template.New("").Funcs(starterFuncs).ParseFS(starterFiles, "starter/*.tmpl"))
			if err := s.write(templates); err != nil {
				return err
			}
			return templates.ExecuteTemplate(command.OutOrStdout(), "steps.tmpl", s)
		},
	}
	command.Flags().StringVar(&platform, "platform", platforms[0], "the team's `PLATFORM`: "+choices)
	command.Flags().Var(modelFlag(&model), "model", "write `API:NAME` as the model (openai, openai-responses, anthropic or ollama)")
	command.Flags().StringVar(&team, "team", productTeam, "the `TEAM`: product (a planner, a builder and a reviewer) or support (a help desk)")
	command.Flags().StringVar(&repo, "repo", "", "have the team work on `OWNER/NAME` on GitHub, and open pull requests")
	command.Flags().StringVar(&builder, "builder", "", "make the builder a coding `AGENT`: "+strings.Join(builderNames(), ", "))
	complete(command, "builder", oneOf(builderNames()...))
	complete(command, "team", oneOf(productTeam, supportTeam))
	complete(command, "platform", oneOf(platforms...))
	return command
}

// starter is what init writes. The templates read what it exports.
type starter struct {
	// Platform is zero for the sandbox.
	Platform adapters.Platform
	Dir      string
	Model    starterModel
	// Builder is nil unless the builder is a coding agent.
	Builder *starterBuilder
	// Support is set for the help desk.
	Support bool
	// Repo is owner/name, if the team works on a repository.
	Repo string
	// Written lists the new files and folders, for people.
	Written string

	file string
}

// starterModel is the entry of ai.models that init writes.
type starterModel struct {
	API config.API
	// YAML is Name as a YAML value. Chosen is set if --model gave it.
	Name, YAML string
	Chosen     bool
	// KeyVariable and AddressVariable name environment variables.
	KeyVariable, AddressVariable string
}

// plainWord needs no quotes in YAML or in a shell.
var plainWord = regexp.MustCompile(`^\w([\w./:@-]*\w)?$`)

// shellWord quotes an argument of a command that the user may copy.
func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func newStarterModel(flag string) starterModel {
	m := starterModel{API: config.OpenAI, YAML: "${OPENAI_MODEL:-" + catalog.DefaultOpenAI + "}"}
	if api, name, ok := config.ParseModelFlag(flag); ok {
		m = starterModel{API: api, Name: name, YAML: name, Chosen: true}
		if !plainWord.MatchString(name) {
			m.YAML = strconv.Quote(strings.ReplaceAll(name, "${", "$${"))
		}
	}
	m.KeyVariable, m.AddressVariable = m.API.Variables()
	return m
}

var starterFuncs = template.FuncMap{
	"join":             strings.Join,
	"shell":            shellWord,
	"indent":           func(text string) string { return strings.ReplaceAll(text, "\n", "\n     ") },
	"defaultOpenAI":    func() string { return catalog.DefaultOpenAI },
	"defaultAnthropic": func() string { return catalog.DefaultAnthropic },
	"defaultOllama":    func() string { return catalog.DefaultOllama },
}

// Flag is what a command needs to find the venues file.
func (s starter) Flag() string {
	if s.file == "venues.yaml" {
		return ""
	}
	return " -c " + shellWord(s.file)
}

// Request is a first message to try.
func (s starter) Request() string {
	if s.Support {
		return "@support How do I get help?"
	}
	if s.Repo != "" {
		return "@builder Find a typo in the README, fix it and open a PR"
	}
	return "Plan a login page"
}

func (s *starter) write(templates *template.Template) error {
	var venues bytes.Buffer
	if err := templates.ExecuteTemplate(&venues, "venues.tmpl", s); err != nil {
		return err
	}
	all := []newPath{{path: filepath.Join(s.Dir, s.file), content: venues.Bytes()}}
	for _, name := range slices.Sorted(maps.Keys(s.Platform.SetupFiles)) {
		all = append(all, newPath{path: filepath.Join(s.Dir, name), content: s.Platform.SetupFiles[name]})
	}
	if !s.Support {
		all = append(all, newPath{path: filepath.Join(s.Dir, "eval.yaml"), content: starterSuite})
	}
	files, from, into, folders := agents.StarterTeam(), ".", "agents", []string{"builder", "planner", "reviewer"}
	if s.Support {
		files, from, into, folders = starterFiles, "starter/support", ".", []string{"agents/support", "documents"}
	}
	for _, name := range folders {
		folder, err := fs.Sub(files, path.Join(from, name))
		if err != nil {
			return err
		}
		manifest, err := s.Builder.manifest(name, folder)
		if err != nil {
			return err
		}
		all = append(all, newPath{path: filepath.Join(s.Dir, into, name), folder: folder, content: manifest})
	}

	var paths, taken []string
	for _, c := range all {
		paths = append(paths, c.path)
		if _, err := os.Lstat(c.path); err == nil {
			taken = append(taken, c.path)
		}
	}
	if len(taken) > 0 {
		return fmt.Errorf("nothing was written, because init overwrites nothing and found %s; name a new folder: greenroom init DIR", strings.Join(taken, ", "))
	}
	if err := createAll(all); err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	s.Written = strings.Join(paths, ", ")
	return nil
}

// newPath is a new file with content, or a new copy of an agent's folder. There, content replaces agent.json.
type newPath struct {
	path    string
	content []byte
	folder  fs.FS
}

// createAll creates every entry or, after an error, removes those that it created.
func createAll(all []newPath) error {
	var made []string
	for _, c := range all {
		if err := c.create(&made); err != nil {
			for _, path := range made {
				err = errors.Join(err, os.RemoveAll(path))
			}
			return err
		}
	}
	return nil
}

// create adds its path to made only after creating it, so that no existing file is removed.
func (c newPath) create(made *[]string) error {
	if err := os.MkdirAll(filepath.Dir(c.path), 0o777); err != nil {
		return err
	}
	if c.folder != nil {
		if err := os.Mkdir(c.path, 0o777); err != nil {
			return err
		}
		*made = append(*made, c.path)
		if err := os.CopyFS(c.path, c.folder); err != nil || c.content == nil {
			return err
		}
		return os.WriteFile(filepath.Join(c.path, "agent.json"), c.content, 0o666)
	}
	file, err := os.OpenFile(c.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	*made = append(*made, c.path)
	_, err = file.Write(c.content)
	return errors.Join(err, file.Close())
}
