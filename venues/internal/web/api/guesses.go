package api

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/netip"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"
)

// An address may send freeGuesses wrong tokens at once, and then one every guessInterval.
const (
	freeGuesses   = 10
	guessInterval = 5 * time.Second
	maxGuessers   = 4096
)

// Guesses slows down those who send wrong tokens. It is safe for concurrent use.
type Guesses struct {
	mu        sync.Mutex
	byAddress *lru.Cache[netip.Prefix, *guesser]
}

type guesser struct {
	left *rate.Limiter
	// last is the hash of the last wrong token.
	last [sha256.Size]byte
}

// NewGuesses returns a count with no guesses.
func NewGuesses() *Guesses {
	byAddress, _ := lru.New[netip.Prefix, *guesser](maxGuessers) // Only a size below one fails.
	return &Guesses{byAddress: byAddress}
}

// Slow counts the bearer tokens that isRight refuses. next must refuse those itself.
func (g *Guesses) Slow(isRight func(token string) bool, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if given, _ := bearer(r); given != "" && !g.allow(r, given, isRight(given)) {
			failTooManyGuesses(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// allow counts a guess, and reports whether its sender may learn the result. An address with none left
// is refused even the right token, or it could go on guessing. A repeated token counts once, so that
// a script with an old one locks nobody out.
func (g *Guesses) allow(r *http.Request, given string, right bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	from := networkOf(r)
	sender, known := g.byAddress.Get(from)
	if !known {
		sender = &guesser{left: rate.NewLimiter(rate.Every(guessInterval), freeGuesses)}
	}
	if sender.left.Tokens() < 1 {
		return false
	}
	if hash := sha256.Sum256([]byte(given)); !right && hash != sender.last {
		sender.last = hash
		g.byAddress.Add(from, sender)
		return sender.left.Allow()
	}
	return true
}

// networkOf is the sender's address or, for IPv6, its /64: one machine may have all of that.
func networkOf(r *http.Request) netip.Prefix {
	sender, _ := netip.ParseAddrPort(r.RemoteAddr) // Senders with no IP address count as one.
	address := sender.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return network
}

func failTooManyGuesses(w http.ResponseWriter) {
	w.Header().Set("Retry-After", fmt.Sprint(guessInterval.Seconds()))
	Fail(w, http.StatusTooManyRequests, ErrTooManyGuesses.Error())
}
