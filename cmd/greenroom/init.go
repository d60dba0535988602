package main

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/config/catalog"
)

var (
	//go:embed starter/*.tmpl
	starterTemplates embed.FS
	//go:embed starter/slack-manifest.yaml
	slackManifest []byte
)

func newInit(global *globals) *cobra.Command {
	platforms := []string{string(config.Sandbox), string(config.Discord), string(config.Slack)}
	var platform, model string
	command := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a venues file and a team to start from",
		Long: `Write a venues file and a team to start from; for Slack, the app's manifest too.

It overwrites nothing: if anything is in the way, it writes nothing at all.`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(command *cobra.Command, args []string) error {
			if !slices.Contains(platforms, strings.ToLower(platform)) {
				return wrongCall(fmt.Sprintf("--platform must be sandbox, discord or slack, not %q", platform))
			}
			file := global.file
			if len(args) == 1 {
				if filepath.IsAbs(file) {
					return wrongCall("give DIR, or an absolute path with -c, but not both")
				}
				file = filepath.Join(args[0], file)
			}
			s := starter{Platform: config.Platform(strings.ToLower(platform)), Dir: filepath.Dir(file), file: filepath.Base(file)}
			s.Model = newStarterModel(model)
			templates, err := template.ParseFS(starterTemplates, "starter/*.tmpl")
			if err != nil {
				return err
			}
			if err := s.write(templates); err != nil {
				return err
			}
			return templates.ExecuteTemplate(command.OutOrStdout(), "steps.tmpl", s)
		},
	}
	command.Flags().StringVar(&platform, "platform", platforms[0], "the team's `PLATFORM`: sandbox, discord or slack")
	command.Flags().Var(modelFlag(&model), "model", "write `API:NAME` as the model (openai, openai-responses, anthropic or ollama)")
	complete(command, "platform", oneOf(platforms...))
	return command
}

// starter is what init writes. The templates read what it exports.
type starter struct {
	Platform config.Platform
	Dir      string
	Model    starterModel
	// Written lists the new files and folders, for people.
	Written string

	file string
}

// starterModel is the entry of ai.models that init writes.
type starterModel struct {
	API config.API
	// Name is as YAML, and Chosen is set if --model gave it.
	Name   string
	Chosen bool
	// KeyVariable and AddressVariable name environment variables.
	KeyVariable, AddressVariable string
}

var plainModelName = regexp.MustCompile(`^\w([\w./:@-]*\w)?$`)

func newStarterModel(flag string) starterModel {
	m := starterModel{API: config.OpenAI, Name: "${OPENAI_MODEL:-" + catalog.DefaultOpenAI + "}"}
	if api, name, ok := config.ParseModelFlag(flag); ok {
		if !plainModelName.MatchString(name) {
			name = strconv.Quote(strings.ReplaceAll(name, "${", "$${"))
		}
		m = starterModel{API: api, Name: name, Chosen: true}
	}
	m.KeyVariable, m.AddressVariable = m.API.Variables()
	return m
}

// Local reports whether the model needs no key.
func (m starterModel) Local() bool { return m.API == config.Ollama }

// The default models, for the templates.

func (starter) DefaultOpenAI() string    { return catalog.DefaultOpenAI }
func (starter) DefaultAnthropic() string { return catalog.DefaultAnthropic }
func (starter) DefaultOllama() string    { return catalog.DefaultOllama }

// Chat reports whether the team needs a bot, and so a real model.
func (s starter) Chat() bool { return s.Platform != config.Sandbox }

// Flag is what a command needs to find the venues file.
func (s starter) Flag() string {
	if s.file == "venues.yaml" {
		return ""
	}
	return " -c " + s.file
}

func (s *starter) write(templates *template.Template) error {
	var venues bytes.Buffer
	if err := templates.ExecuteTemplate(&venues, "venues.tmpl", s); err != nil {
		return err
	}
	team, err := fs.ReadDir(agents.StarterTeam(), ".")
	if err != nil {
		return err
	}
	all := []creation{{path: filepath.Join(s.Dir, s.file), content: venues.Bytes()}}
	if s.Platform == config.Slack {
		all = append(all, creation{path: filepath.Join(s.Dir, "slack-manifest.yaml"), content: slackManifest})
	}
	for _, agent := range team {
		folder, err := fs.Sub(agents.StarterTeam(), agent.Name())
		if err != nil {
			return err
		}
		all = append(all, creation{path: filepath.Join(s.Dir, "agents", agent.Name()), folder: folder})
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

// creation is a new file with content, or a new copy of a folder.
type creation struct {
	path    string
	content []byte
	folder  fs.FS
}

// createAll removes what it has made, unless it makes it all.
func createAll(all []creation) error {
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

// create adds its path to made once that is certainly its own.
func (c creation) create(made *[]string) error {
	if err := os.MkdirAll(filepath.Dir(c.path), 0o777); err != nil {
		return err
	}
	if c.folder != nil {
		if err := os.Mkdir(c.path, 0o777); err != nil {
			return err
		}
		*made = append(*made, c.path)
		return os.CopyFS(c.path, c.folder)
	}
	file, err := os.OpenFile(c.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	*made = append(*made, c.path)
	_, err = file.Write(c.content)
	return errors.Join(err, file.Close())
}
