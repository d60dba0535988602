package a2a

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"

	"github.com/greenroom/greenroom/agents"
)

const (
	maxCardBytes = 1 << 20
	// A card's text goes into prompts, where it costs tokens.
	maxDescriptionRunes, maxWordRunes, maxKeywords = 1000, 100, 32

	// cardTTL is how long a card is cached.
	cardTTL = time.Minute
	// An agent that has never answered is retried this often, for cardTTL after the last call of Card.
	cardRetry = time.Second
)

// peer is an agent as its card describes it.
type peer struct {
	a2aclient.Transport
	card    agents.Card
	tenant  string
	streams bool
	// isGreenroom is set if the card has extensionURI.
	isGreenroom bool
}

// card is the part of an agent card that we use, so that an error elsewhere in it does no harm.
type card struct {
	Name, Version, Description string
	SupportedInterfaces        []a2a.AgentInterface
	Capabilities               a2a.AgentCapabilities
	Skills                     []struct{ Tags []string }
}

// Card starts reading the card in the background, if that is due.
func (r *remote) Card() agents.Card {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastUsedAt = time.Now()
	if !r.refreshing && r.lastUsedAt.Sub(r.readAt) >= cardTTL {
		r.refreshing = true
		go r.refresh()
	}
	if r.known == nil {
		return agents.Card{}
	}
	return r.known.card
}

func (r *remote) refresh() {
	_, err := r.readCard(context.Background())
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.known == nil && retryClassOf(err) != permanent && time.Since(r.lastUsedAt) < cardTTL {
		time.AfterFunc(cardRetry, r.refresh) // It may still be starting.
		return
	}
	r.refreshing, r.readAt = false, time.Now()
}

// peer returns the agent, and reads its card first if none is known.
func (r *remote) peer(ctx context.Context) (*peer, error) {
	r.mu.Lock()
	known := r.known
	r.mu.Unlock()
	if known != nil {
		return known, nil
	}
	return r.readCard(ctx)
}

func (r *remote) readCard(ctx context.Context) (*peer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, errTimeout)
	defer cancel()
	c, err := r.fetchCard(ctx)
	if err != nil {
		return nil, r.explain(ctx, err)
	}
	i := slices.IndexFunc(c.SupportedInterfaces, func(iface a2a.AgentInterface) bool {
		return strings.EqualFold(string(iface.ProtocolBinding), string(a2a.TransportProtocolJSONRPC)) && isSupported(iface.ProtocolVersion)
	})
	if i < 0 {
		return nil, &requestError{cause: "its card does not offer A2A 1.0 over JSON-RPC", fix: "serve it with an A2A SDK of version 1.0 or later"}
	}
	offered, err := url.Parse(c.SupportedInterfaces[i].URL)
	if err != nil {
		return nil, errMalformed
	}
	p := &peer{
		Transport: a2aclient.NewJSONRPCTransport(r.endpoint(offered), r.client), card: c.described(),
		tenant: c.SupportedInterfaces[i].Tenant, streams: c.Capabilities.Streaming,
		isGreenroom: slices.ContainsFunc(c.Capabilities.Extensions, func(e a2a.AgentExtension) bool { return e.URI == extensionURI }),
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.known, r.readAt = p, time.Now()
	return p, nil
}

func (r *remote) fetchCard(ctx context.Context) (c card, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.base.JoinPath(cardPath).String(), nil)
	if err != nil {
		return c, err
	}
	response, err := r.client.Do(request)
	if err != nil {
		return c, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxCardBytes+1))
	switch {
	case err != nil:
		return c, err
	case len(data) > maxCardBytes:
		return c, &requestError{cause: "its card is over the limit of 1 MiB", fix: fixURL}
	default:
		return c, json.Unmarshal(data, &c)
	}
}

// endpoint takes only the path from the address on a card. Behind a proxy an agent seldom knows its
// own origin or prefix, and no card may send our token elsewhere.
func (r *remote) endpoint(offered *url.URL) string {
	address := *r.base
	path := strings.TrimSuffix(offered.Path, "/")
	if behindPrefix := strings.HasSuffix(address.Path, path) && (path != "" || !sameOrigin(offered, r.base)); behindPrefix {
		address.Path += offered.Path[len(path):]
	} else {
		address.Path, address.RawPath = offered.Path, offered.RawPath
	}
	if offered.RawQuery != "" {
		address.RawQuery = offered.RawQuery
	}
	return address.String()
}

func (c card) described() agents.Card {
	described := agents.Card{Name: clip(c.Name, maxWordRunes), Version: clip(c.Version, maxWordRunes), Description: clip(c.Description, maxDescriptionRunes)}
	for _, skill := range c.Skills {
		for _, tag := range skill.Tags {
			if tag = clip(tag, maxWordRunes); tag != "" && len(described.Keywords) < maxKeywords && !slices.Contains(described.Keywords, tag) {
				described.Keywords = append(described.Keywords, tag)
			}
		}
	}
	return described
}
