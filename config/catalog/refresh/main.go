// Command refresh rewrites config/catalog/models.json. Run it from the repository's root:
//
//	go run ./config/catalog/refresh [MODULE@VERSION...]
//
// Prices and context sizes come from catwalk, and shutdown dates from the comments in the vendors'
// SDKs. Arguments name older SDKs to read first. A model that its source has dropped is kept,
// since that is what happens to retired ones.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/greenroom/greenroom/config/catalog"
)

const output = "config/catalog/models.json"

var (
	sdks      = []string{"github.com/openai/openai-go/v3@latest", "github.com/anthropics/anthropic-sdk-go/v2@latest"}
	providers = []string{"openai", "anthropic", "gemini", "deepseek", "xai"}
)

func main() {
	if err := refresh(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func refresh(olderSDKs []string) error {
	c := catalog.Catalog{Updated: time.Now().UTC().Format(time.DateOnly), Models: maps.Clone(catalog.All().Models)}
	for _, query := range slices.Concat(olderSDKs, sdks) {
		sdk, err := download(query)
		if err == nil {
			err = readShutdowns(c.Models, sdk)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", query, err)
		}
		c.Sources = append(c.Sources, sdk.Path+" "+sdk.Version)
	}
	catwalk, err := download("charm.land/catwalk@latest")
	if err != nil {
		return err
	}
	c.Sources = append(c.Sources, catwalk.Path+" "+catwalk.Version+" (MIT licence, copyright Charmbracelet, Inc.)")
	for _, provider := range providers {
		if err := readPrices(c.Models, catwalk, provider); err != nil {
			return fmt.Errorf("%s: %w", provider, err)
		}
	}
	return os.WriteFile(output, encode(c), 0o644)
}

type module struct{ Path, Version, Dir string }

func download(query string) (m module, err error) {
	command := exec.Command("go", "mod", "download", "-json", query)
	command.Dir, command.Stderr = os.TempDir(), os.Stderr // Outside our module, which it would change.
	out, err := command.Output()
	if err != nil {
		return m, fmt.Errorf("%w: %s", err, out)
	}
	return m, json.Unmarshal(out, &m)
}

var shutdownComment = regexp.MustCompile(`shutdown date: (\d{4}-\d\d-\d\d)|end-of-life on (\w+ \d+)\w*(, \d{4})`)

// readShutdowns reads the comment of each constant that names a model.
func readShutdowns(models map[string]catalog.Model, sdk module) error {
	provider, path := "openai", "shared/shared.go"
	if strings.Contains(sdk.Path, "anthropic") {
		provider, path = "anthropic", "message.go"
	}
	file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(sdk.Dir, path), nil, parser.ParseComments)
	if err != nil {
		return err
	}
	found := 0
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.ValueSpec)
		if !ok || len(spec.Values) != 1 || !strings.HasSuffix(fmt.Sprint(spec.Type), "Model") {
			continue
		}
		literal, ok := spec.Values[0].(*ast.BasicLit)
		if !ok {
			continue
		}
		name, _ := strconv.Unquote(literal.Value) // The compiler has accepted it.
		m := models[name]
		m.Provider, m.Shutdown = provider, ""
		if match := shutdownComment.FindStringSubmatch(strings.Join(strings.Fields(spec.Doc.Text()), " ")); match != nil {
			m.Shutdown = match[1]
			if day, err := time.Parse("January 2, 2006", match[2]+match[3]); err == nil {
				m.Shutdown = day.Format(time.DateOnly)
			}
		}
		models[name] = m
		found++
	}
	if found == 0 {
		return fmt.Errorf("%s names no model", path)
	}
	return nil
}

func readPrices(models map[string]catalog.Model, catwalk module, provider string) error {
	var list struct {
		Models []struct {
			ID            string
			ContextWindow int64   `json:"context_window"`
			In            float64 `json:"cost_per_1m_in"`
			Out           float64 `json:"cost_per_1m_out"`
			InCached      float64 `json:"cost_per_1m_in_cached"`
			OutCached     float64 `json:"cost_per_1m_out_cached"`
		}
	}
	data, err := os.ReadFile(filepath.Join(catwalk.Dir, "internal/providers/configs", provider+".json"))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &list); err != nil {
		return err
	}
	for _, source := range list.Models {
		names := []string{source.ID}
		if alias := catalog.Alias(source.ID); models[alias].Provider == provider {
			names = append(names, alias)
		}
		for _, name := range names {
			m := models[name]
			m.Provider, m.ContextTokens, m.Price = provider, source.ContextWindow, nil
			if source.In > 0 && source.Out > 0 { // The source has zero for unknown.
				// The source's entries differ on which cached price is which. A read is always the lowest.
				read := min(cmp.Or(source.OutCached, source.In), cmp.Or(source.InCached, source.In), source.In)
				m.Price = &catalog.Price{Input: round(source.In), Output: round(source.Out), CacheRead: round(read), CacheWrite: round(max(source.InCached, source.In))}
			}
			models[name] = m
		}
	}
	return nil
}

func round(price float64) float64 { return math.Round(price*1e6) / 1e6 }

// encode writes a line for each model of which anything is known, so that a refresh is easy to review.
func encode(c catalog.Catalog) []byte {
	text := func(v any) []byte {
		data, _ := json.Marshal(v) // These are plain values.
		return data
	}
	var lines [][]byte
	for _, name := range slices.Sorted(maps.Keys(c.Models)) {
		if m := c.Models[name]; m != (catalog.Model{Provider: m.Provider}) {
			lines = append(lines, fmt.Appendf(nil, "    %s: %s", text(name), text(m)))
		}
	}
	return fmt.Appendf(nil, "{\n  \"updated\": %s,\n  \"sources\": %s,\n  \"models\": {\n%s\n  }\n}\n", text(c.Updated), text(c.Sources), bytes.Join(lines, []byte(",\n")))
}
