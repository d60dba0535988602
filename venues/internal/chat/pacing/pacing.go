// Package pacing shares a bot's rate limits between posts that must be made and what is only live.
//
// It counts every post and edit. The first are never held back. A live one is allowed only with room
// to spare, beside one edit that is reserved for the final text of each preview. A new status message
// gives way to a preview that waits for the same room.
package pacing

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// previewWait is how long a refused preview counts as waiting. One that still has words asks again sooner.
const previewWait = time.Second

// Sender is a bot, and where it posts.
type Sender struct {
	Bot      string
	Location adapters.Location
	Persona  bool
}

// Pacer is safe for concurrent use. Its zero value is ready.
type Pacer struct {
	mu      sync.Mutex
	windows map[windowKey]*window
	// paused holds when each bot that has met a rate limit may be live again.
	paused map[string]time.Time
	// previews holds the sender of each post that has an edit reserved.
	previews map[string]Sender
	swept    time.Time
}

type windowKey struct {
	limit adapters.RateLimit
	bot   string
	in    adapters.Location
}

// window is the recent requests that count against one limit.
type window struct {
	adapters.RateLimit
	requests []time.Time
	reserved int
	// nextEdit spreads live edits evenly, so that they do not come in a burst and then stall.
	nextEdit time.Time
	// previewRefused is when a preview last found no room here for a new message.
	previewRefused time.Time
}

// used counts the requests of the last period.
func (w *window) used(now time.Time) int {
	w.requests = slices.DeleteFunc(w.requests, func(at time.Time) bool { return now.Sub(at) >= w.Per })
	return len(w.requests)
}

// liveShare is how much of the limit live requests may bring into use.
func (w *window) liveShare() int { return max(w.Requests*4/5, 1) }

// full reports whether only requests that cannot wait have room.
func (w *window) full(now time.Time) bool { return w.used(now)+w.reserved >= max(w.Requests*9/10, 1) }

func (p *Pacer) windowsOf(s Sender, kind adapters.RequestKind, now time.Time) (windows []*window) {
	if p.windows == nil {
		p.windows, p.paused, p.previews = map[windowKey]*window{}, map[string]time.Time{}, map[string]Sender{}
	}
	if now.Sub(p.swept) > time.Minute {
		p.swept = now
		maps.DeleteFunc(p.windows, func(_ windowKey, w *window) bool { return w.used(now)+w.reserved == 0 })
	}
	for _, limit := range adapters.PlatformNamed(s.Location.Platform).RateLimits {
		key := windowKey{limit: limit, bot: s.Bot}
		switch {
		case limit.Of&kind == 0:
			continue
		case limit.In == adapters.EachThread && !s.Persona:
			key.in = s.Location
		case limit.In != adapters.Everywhere:
			key.in = s.Location.TopLevel()
		}
		if p.windows[key] == nil {
			p.windows[key] = &window{RateLimit: limit}
		}
		windows = append(windows, p.windows[key])
	}
	return windows
}

// Count notes a request that is made whatever the limits.
func (p *Pacer) Count(s Sender, kind adapters.RequestKind) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	count(p.windowsOf(s, kind, now), now)
}

func count(windows []*window, now time.Time) {
	for _, w := range windows {
		w.used(now)
		w.requests = append(w.requests, now)
	}
}

// Allow counts a request that can wait, and reports whether there is room for it. Edits that are
// spread out give way to all others.
func (p *Pacer) Allow(s Sender, kind adapters.RequestKind, spread bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.allow(s, kind, spread, time.Now())
}

func (p *Pacer) allow(s Sender, kind adapters.RequestKind, spread bool, now time.Time) bool {
	windows := p.windowsOf(s, kind, now)
	if now.Before(p.paused[s.Bot]) || slices.ContainsFunc(windows, func(w *window) bool {
		if spread {
			return w.used(now)+w.reserved >= w.liveShare() || now.Before(w.nextEdit)
		}
		return w.full(now)
	}) {
		return false
	}
	for _, w := range windows {
		if spread {
			w.nextEdit = now.Add(w.Per / time.Duration(max(w.liveShare()-w.reserved, 1)))
		}
	}
	count(windows, now)
	return true
}

// AllowStatus is Allow for a new status message.
func (p *Pacer) AllowStatus(s Sender) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	previewWaits := func(w *window) bool { return now.Sub(w.previewRefused) < previewWait }
	return !slices.ContainsFunc(p.windowsOf(s, adapters.Posts, now), previewWaits) && p.allow(s, adapters.Posts, false, now)
}

// AllowPreview is Allow for a message of a preview. It also reserves the edit that ends the preview, until Release.
func (p *Pacer) AllowPreview(s Sender, key string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	edits := p.windowsOf(s, adapters.Edits, now)
	if _, reserved := p.previews[key]; reserved {
		return p.allowPreviewPost(s, now)
	}
	if slices.ContainsFunc(edits, func(w *window) bool {
		return w.reserved >= w.Requests*3/5 || w.used(now)+w.reserved >= w.Requests-w.Requests/10
	}) || !p.allowPreviewPost(s, now) {
		return false
	}
	for _, w := range edits {
		w.reserved++
	}
	p.previews[key] = s
	return true
}

func (p *Pacer) allowPreviewPost(s Sender, now time.Time) bool {
	for _, w := range p.windowsOf(s, adapters.Posts, now) {
		if w.full(now) {
			w.previewRefused = now
		}
	}
	return p.allow(s, adapters.Posts, false, now)
}

// Release ends a post's reservation, if it has one.
func (p *Pacer) Release(key string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s, reserved := p.previews[key]; reserved {
		for _, w := range p.windowsOf(s, adapters.Edits, time.Now()) {
			w.reserved--
		}
		delete(p.previews, key)
	}
}

// Pause allows a bot nothing for a while, since the platform has refused a request.
func (p *Pacer) Pause(s Sender, wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	p.windowsOf(s, 0, now)
	if until := now.Add(wait); until.After(p.paused[s.Bot]) {
		p.paused[s.Bot] = until
	}
}
