package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/greenroom/greenroom/adapters/mask"
	"github.com/greenroom/greenroom/config"
)

// globals are the flags that every command takes.
type globals struct {
	file, logFormat, logLevel string

	// accepted is set once the command line has been validated.
	accepted bool
	level    slog.LevelVar
	// maskers has one for each configuration that was loaded: a refused reload has secrets too.
	maskers atomic.Pointer[[]*mask.Masker]
}

func (g *globals) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVarP(&g.file, "config", "c", "venues.yaml", "the venues `FILE`")
	flags.StringVar(&g.logFormat, "log-format", "text", "text or json")
	flags.StringVar(&g.logLevel, "log-level", "", "debug, info, warn or error (default info; for chat and eval, warn)")
}

func (g *globals) accept() error {
	if g.logFormat = strings.ToLower(g.logFormat); g.logFormat != "text" && g.logFormat != "json" {
		return fmt.Errorf("--log-format must be text or json, not %q", g.logFormat)
	}
	if g.logLevel != "" && g.level.UnmarshalText([]byte(g.logLevel)) != nil {
		return fmt.Errorf("--log-level must be debug, info, warn or error, not %q", g.logLevel)
	}
	g.accepted = true
	return nil
}

// load reads the venues file, and reports its warnings.
func (g *globals) load(options config.Options) (*config.Config, error) {
	return g.loadFile(g.file, options)
}

func (g *globals) loadFile(file string, options config.Options) (*config.Config, error) {
	return g.loadWith(file, func(file string) (*config.Config, error) { return config.Load(file, options) })
}

func (g *globals) loadWith(file string, load func(string) (*config.Config, error)) (*config.Config, error) {
	cfg, err := load(file)
	if _, missing := os.Stat(file); errors.Is(missing, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; greenroom init writes one, and -c names another", err)
	}
	if err != nil {
		return nil, err
	}
	g.maskers.Store(new(append(slices.Clip(g.knownMaskers()), cfg.Masker())))
	for _, warning := range cfg.Warnings {
		if g.logFormat == "json" {
			g.logger().Warn("the configuration may have a mistake", "warning", warning)
		} else {
			fmt.Fprintln(os.Stderr, "warning:", warning)
		}
	}
	return cfg, nil
}

// logger writes to standard error. No adapter should log a secret; this makes sure of it.
func (g *globals) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: &g.level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if _, isError := a.Value.Any().(error); isError || a.Value.Kind() == slog.KindString {
			a.Value = slog.StringValue(g.redacted(a.Value.String()))
		}
		return a
	}}
	if g.logFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

func (g *globals) redacted(text string) string {
	for _, masker := range g.knownMaskers() {
		text = masker.Stars(text)
	}
	return text
}

func (g *globals) knownMaskers() []*mask.Masker {
	if known := g.maskers.Load(); known != nil {
		return *known
	}
	return nil
}

// report shows why a command failed.
func (g *globals) report(err error) {
	if g.logFormat == "json" {
		g.logger().Error("failed", "error", err)
	} else {
		fmt.Fprintln(os.Stderr, g.redacted(err.Error()))
	}
}

func addModelFlag(command *cobra.Command, options *config.Options) {
	command.Flags().Var(modelFlag(&options.Model), "model", "replace ai.models.default with `API:NAME` (openai, openai-responses, anthropic or ollama)")
}

func modelFlag(value *string) validatedFlag {
	return validatedFlag{value, func(text string) bool { _, _, ok := config.ParseModelFlag(text); return ok }, config.ModelFlagForms}
}

var hasPort = regexp.MustCompile(`:\d+$`).MatchString

// validatedFlag is a text flag whose wrong form is a usage error, not a configuration error.
type validatedFlag struct {
	value *string
	valid func(string) bool
	want  string
}

func (s validatedFlag) String() string { return *s.value }
func (validatedFlag) Type() string     { return "string" }

func (s validatedFlag) Set(text string) error {
	if !s.valid(text) {
		return errors.New("it must be " + s.want)
	}
	*s.value = text
	return nil
}
