package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/greenroom/greenroom/venues/internal/web/api"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

//go:embed templates assets
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"markdown": markdown,
		"summary":  summary,
		"typed":    typed,
		"title":    title,
		"number":   wording.Number,
		"count":    wording.Count,
		"cost":     wording.Cost,
		"money":    wording.Money,
		"price":    wording.Price,
		"duration": wording.Duration,
		"series":   wording.Series,
		"entry":    wording.Entry,
		"file":     fileOf,
	}).ParseFS(files, "templates/*.html"))
})

// render runs a template. No character of the result can hide or reorder the text around it.
func render(name string, data any) (string, error) {
	var html strings.Builder
	err := templates().ExecuteTemplate(&html, name, data)
	return wording.Printable(html.String()), err
}

// assetTypes are not left to the system's table, which on Windows may call a script plain text.
var assetTypes = map[string]string{".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

func registerAssets(mux *http.ServeMux) {
	entries, _ := files.ReadDir("assets") // Embedded files can always be read.
	for _, entry := range entries {
		data, _ := files.ReadFile("assets/" + entry.Name())
		tag := fmt.Sprintf(`"%.12x"`, sha256.Sum256(data))
		mediaType := assetTypes[path.Ext(entry.Name())] + "; charset=utf-8"
		mux.HandleFunc("GET "+api.AssetsPath+entry.Name(), func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", mediaType)
			w.Header().Set("Cache-Control", "no-cache")
			w.Header().Set("ETag", tag)
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
		})
	}
}
