// Package catalog knows the context size, prices and shutdown date of well-known models, and names
// the default ones. `go run ./config/catalog/refresh` rewrites its data.
package catalog

import (
	_ "embed" // for the data
	"encoding/json"
	"regexp"
	"sync"
	"time"
)

// The models that init writes, and that messages suggest.
const (
	DefaultOpenAI    = "gpt-6.1-terra"
	DefaultAnthropic = "claude-sonnet-5-5"
	DefaultOllama    = "qwen3"
)

//go:embed models.json
var data []byte

// Catalog is the content of models.json.
type Catalog struct {
	// Updated is the day of the last refresh.
	Updated string `json:"updated"`
	// Sources are the modules that the figures come from, with their versions and licences.
	Sources []string         `json:"sources"`
	Models  map[string]Model `json:"models"`
}

// Model is what is known of one model. Any field but Provider may be unknown, and is then zero.
type Model struct {
	Provider      string `json:"provider"`
	ContextTokens int64  `json:"contextTokens,omitempty"`
	Price         *Price `json:"price,omitempty"`
	// Shutdown is the day on which the provider stops serving it, as 2006-01-02.
	Shutdown string `json:"shutdown,omitempty"`
}

// Price is in US dollars a million tokens.
type Price struct {
	Input      float64 `json:"input" koanf:"input"`
	Output     float64 `json:"output" koanf:"output"`
	CacheRead  float64 `json:"cacheRead" koanf:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite" koanf:"cacheWrite"`
}

// All returns the whole catalogue, which the caller must not change.
var All = sync.OnceValue(func() (c Catalog) {
	if err := json.Unmarshal(data, &c); err != nil {
		panic(err) // The file is embedded, and a test reads it.
	}
	return c
})

var snapshotDate = regexp.MustCompile(`-(\d{8}|\d{4}-\d\d-\d\d)$`)

// Alias returns a model's name without the date of its snapshot.
func Alias(name string) string { return snapshotDate.ReplaceAllString(name, "") }

// Lookup returns what is known of a model, by its provider's name for it.
func Lookup(name string) Model { return All().Models[name] }

// RetiredAt reports whether the model is shut down at that time.
func (m Model) RetiredAt(t time.Time) bool {
	return m.Shutdown != "" && m.Shutdown <= t.UTC().Format(time.DateOnly)
}

// Replacement returns the default model of the same provider, or "" if it has none.
func (m Model) Replacement() string {
	return map[string]string{"openai": DefaultOpenAI, "anthropic": DefaultAnthropic}[m.Provider]
}
