package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// browserTab is a page in headless Chromium. Any error on its console fails the test, and that includes a violation
// of the content security policy.
type browserTab struct {
	t   *testing.T
	ctx context.Context
	// loadsMayFail is set by a test that stops the gateway, or opens a page that is not there.
	loadsMayFail *atomic.Bool
}

// oneBrowser keeps the tests to one Chromium at a time.
var oneBrowser sync.Mutex

// openBrowser comes after Serve, so that the browser quits before the gateway is killed.
func openBrowser(t *testing.T) browserTab {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("GREENROOM_TEST_ALL") == "1" {
		t.Fatal("chromium is not on PATH: source .ci/browser")
	} else if err != nil {
		t.Skip("chromium is not on PATH")
	}
	oneBrowser.Lock()
	t.Cleanup(oneBrowser.Unlock)

	options := append(chromedp.DefaultExecAllocatorOptions[:], // These turn off sync and background networking.
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 800), chromedp.WSURLReadTimeout(rig.Timeout),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
	allocator, release := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(release)
	return openTab(allocator, t)
}

// openTab takes a browser's context, or that of another of its tabs.
func openTab(parent context.Context, t *testing.T) browserTab {
	t.Helper()
	ctx, quit := chromedp.NewContext(parent)
	b := browserTab{t, ctx, new(atomic.Bool)}
	var listening sync.WaitGroup
	t.Cleanup(func() {
		quit()
		listening.Wait()
	})
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if b.loadsMayFail.Load() && strings.Contains(fmt.Sprint(m), "Failed to load resource") {
				continue
			}
			if m.Type == chromedp.ConsoleError || m.IsException() {
				t.Errorf("the browser reported %s (%s)", m, m.URL)
			}
		}
	})
	return b
}

func inTab[T any](b browserTab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, rig.Timeout)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

func (b browserTab) visit(url string) {
	b.t.Helper()
	inTab(b, chromedp.Navigate(url))
}

// click waits until the page has loaded and nothing covers the element, and clicks it with the mouse.
func (b browserTab) click(selector string) {
	b.t.Helper()
	at, found := pollTab(b, fmt.Sprintf(`{
		const e = document.querySelector(%q);
		e.scrollIntoView({block: "nearest"});
		const r = e.getBoundingClientRect(), at = [r.x + r.width / 2, r.y + r.height / 2];
		document.readyState === "complete" && e.contains(document.elementFromPoint(...at)) ? at : [];
	}`, selector), func(at []float64) bool { return len(at) > 0 })
	if !found {
		b.t.Fatalf("%s cannot be clicked", selector)
	}
	inTab(b, chromedp.MouseClickXY(at[0], at[1]))
}

// pollTab runs a script until its result suffices, whatever pages load meanwhile.
func pollTab[T any](b browserTab, script string, suffices func(T) bool) (last T, ok bool) {
	ctx, cancel := context.WithTimeout(b.ctx, rig.Timeout)
	defer cancel()
	for tick := time.Tick(25 * time.Millisecond); ctx.Err() == nil; <-tick {
		if got, err := chromedp.Run(ctx, chromedp.Evaluate[T](script)); err == nil {
			if last = got; suffices(got) {
				return last, true
			}
		}
	}
	return last, false
}

// press types texts and keys into whatever has the focus.
func (b browserTab) press(keys ...string) {
	b.t.Helper()
	for _, key := range keys {
		switch key {
		case kb.Enter:
			// chromedp sends its character apart, where a page cannot prevent it as it can a keyboard's.
			down := *kb.Encode('\r')[0]
			down.Text = key
			inTab(b, devtools(input.DispatchKeyEvent, down))
		case kb.Tab, kb.ArrowDown:
			inTab(b, chromedp.KeyEvent(key))
		default:
			inTab(b, devtools(input.InsertText, input.InsertTextParams{Text: key}))
		}
	}
}

func devtools[P, R any](command cdp.Command[P, R], params P) chromedp.Action[R] {
	return func(ctx context.Context, _ *chromedp.Target) (R, error) { return chromedp.Call(ctx, command, params) }
}

// say sends a message from the composer, and waits until that is empty again.
func (b browserTab) say(text string) {
	b.t.Helper()
	b.awaitLive()
	b.click("#text")
	b.press(text, kb.Enter)
	b.await("#text", "value", "")
}

func (b browserTab) speakAs(person string) {
	b.t.Helper()
	inTab(b, chromedp.Evaluate[any](`{ const e = document.getElementById("person"); e.focus(); e.select(); }`))
	b.press(person, kb.Enter)
}

func (b browserTab) awaitLive() {
	b.t.Helper()
	b.awaitText("#connection", "Live")
}

func (b browserTab) awaitText(selector string, want ...string) {
	b.t.Helper()
	b.await(selector, "innerText", want...)
}

// await waits until the elements that are shown have exactly these values of a property.
func (b browserTab) await(selector, property string, want ...string) {
	b.t.Helper()
	script := fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => String(e[%q]))`, selector, property)
	if got, ok := pollTab(b, script, func(got []string) bool { return slices.Equal(got, want) }); !ok {
		b.t.Fatalf("%s has the %s %q, want %q", selector, property, got, want)
	}
}

// awaitContains waits until the elements that are shown hold every one of some texts.
func (b browserTab) awaitContains(selector string, want ...string) {
	b.t.Helper()
	script := fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join("\n")`, selector)
	if got, ok := pollTab(b, script, func(got string) bool {
		return !slices.ContainsFunc(want, func(text string) bool { return !strings.Contains(got, text) })
	}); !ok {
		b.t.Fatalf("%s has the text %q, want %q in it", selector, got, want)
	}
}

// awaitTrue waits until a script's result is true.
func (b browserTab) awaitTrue(script string) {
	b.t.Helper()
	if _, ok := pollTab(b, script, func(holds bool) bool { return holds }); !ok {
		b.t.Fatalf("never true: %s", script)
	}
}

// inspect checks that the page fits a phone and a desktop screen. If GREENROOM_TEST_SCREENSHOTS names
// a folder, it saves how each looks there, light and dark.
func (b browserTab) inspect(name string) {
	b.t.Helper()
	b.awaitTrue(`document.readyState === "complete"`) // After a click, the text can be there before the stylesheets.
	for _, screen := range []struct{ width, height int64 }{{360, 760}, {1280, 800}} {
		inTab(b, chromedp.EmulateViewport(screen.width, screen.height))
		if inTab(b, chromedp.Evaluate[bool](`[...document.querySelectorAll("html, #scroller")].some(e => e.scrollWidth > e.clientWidth)`)) {
			b.t.Errorf("%s is wider than a screen of %d pixels", name, screen.width)
		}
		folder := os.Getenv("GREENROOM_TEST_SCREENSHOTS")
		if folder == "" {
			continue
		}
		for _, scheme := range []string{"dark", "light"} {
			features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
			inTab(b, devtools(emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}))
			path := filepath.Join(folder, fmt.Sprintf("%s-%d-%s.png", name, screen.width, scheme))
			if err := os.WriteFile(path, inTab(b, chromedp.FullScreenshot(100)), 0o600); err != nil {
				b.t.Fatal(err)
			}
		}
	}
}
