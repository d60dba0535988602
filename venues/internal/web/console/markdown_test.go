package console

import (
	"html/template"
	"strings"
	"testing"
)

func TestMarkdown(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"**bold** and ~~gone~~\nnext":     "<p><strong>bold</strong> and <del>gone</del><br>\nnext</p>",
		"List<T> <b>x</b> <!-- note -->":  "<p>List&lt;T&gt; &lt;b&gt;x&lt;/b&gt; &lt;!-- note --&gt;</p>",
		"<div>\n*x*\n</div>":              "<p>&lt;div&gt;<br>\n<em>x</em><br>\n&lt;/div&gt;</p>",
		"[1]: https://a.example":          "<p>[1]: " + anchor("https://a.example") + "https://a.example</a></p>",
		"[a](https://a.example/?b=1&c=2)": "<p>" + anchor("https://a.example/?b=1&c=2") + "a</a></p>",
		"![a](https://a.example/a.png)":   "<p>" + anchor("https://a.example/a.png") + "a</a></p>",
		"![](https://a.example/a.png)":    "<p>" + anchor("https://a.example/a.png") + "https://a.example/a.png</a></p>",
		"ann@a.example":                   "<p>" + anchor("mailto:ann@a.example") + "ann@a.example</a></p>",
		"[a](JavaScript:x)":               "<p>[a](JavaScript:x)</p>",
		"[a](java&#115;cript:x)":          "<p>[a](java&amp;#115;cript:x)</p>",
		"[a](/signin) [b](//a.example)":   "<p>[a](/signin) [b](//a.example)</p>",
		"![a](data:image/png;base64,AA)":  "<p>[a](data:image/png;base64,AA)</p>",
		"<file:///etc/hosts>":             "<p>&lt;file:///etc/hosts&gt;</p>",
		"```\na < b\r\n```":               "<pre><code>a &lt; b\n</code></pre>",
	} {
		if got := strings.TrimSpace(string(markdown(text))); got != want {
			t.Errorf("%q became\n%s, want\n%s", text, got, want)
		}
	}
}

func TestGist(t *testing.T) {
	t.Parallel()
	if got, want := summary("## Plan\n\n- **a** < `b` & <c>\n- [d](https://a.example)"), "Plan a < b & <c> d"; got != want {
		t.Errorf("the summary is %q, want %q", got, want)
	}
}

func TestCostlyMarkdownIsShownAsTyped(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"brackets":   strings.Repeat("[a](<", 10_000),
		"paragraphs": strings.Repeat(strings.Repeat("*a_ ", 900)+"\n\n", 16),
		"quotes":     strings.Repeat(">", 60_000),
		"lists":      strings.Repeat("- 1. ", 10_000),
		"table":      strings.Repeat("|a", 1000) + "\n" + strings.Repeat("|-", 1000) + "\n" + strings.Repeat("a\n", 1000),
		"long":       strings.Repeat("<b> word ", 30_000),
	} {
		if got := string(markdown(text)); got != "<pre>"+template.HTMLEscapeString(text)+"</pre>" {
			t.Errorf("%s became %.80s", name, got)
		}
	}
	report := strings.Repeat("## Part\n\n- **One** `thing` with [a link](https://a.example)\n  - and _more_\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n", 500)
	if isSlowToParse(report) {
		t.Error("a long, ordinary report counts as costly")
	}
}

func TestTitlesLoseOnlyMarkdown(t *testing.T) {
	t.Parallel()
	const code = `__init__.py 2*3*4 2**3**4 C:\Users\_me f(**a, **b) src/**/*.go *.md #7`
	for text, want := range map[string]string{
		code: code,
		"## Fix **the** `a_b` in *our* [shop](https://a.example)\n```go\nx\n```": "Fix the a_b in our shop x",
	} {
		if got := title(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestTypedTextHasLinks(t *testing.T) {
	t.Parallel()
	const address = "https://a.example/_a_"
	if got, want := string(typed("<b> *See* ("+address+").")), `<p class="typed">&lt;b&gt; *See* (`+anchor(address)+address+"</a>).</p>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
