package config

import (
	"path"
	"slices"
)

const defaultTokensPerDay = 2_000_000

func (l *loader) checkLimits(at *position, v *Venue) {
	limits := &v.Limits
	between(at.Key("messagesPerMinute"), &limits.MessagesPerMinute, 30, 0, maxCount)
	between(at.Key("tokensPerPersonPerDay"), &limits.TokensPerPersonPerDay, 0, 0, maxAmount)
	between(at.Key("tokensPerDay"), &limits.TokensPerDay, defaultTokensPerDay, 0, maxAmount)

	for _, limit := range []struct {
		key string
		usd *float64
	}{{"usdPerDay", &limits.USDPerDay}, {"usdPerPersonPerDay", &limits.USDPerPersonPerDay}, {"usdPerMonth", &limits.USDPerMonth}} {
		between(at.Key(limit.key), limit.usd, 0, 0, maxCount)
		if *limit.usd > 0 && *limit.usd < 1e-6 {
			at.Key(limit.key).Errorf("must be at least 0.000001, or 0 for no limit")
		} else if *limit.usd > 0 {
			for _, name := range l.unpricedModels(v) {
				at.Key(limit.key).Errorf("cannot be kept, as %q has no known price: set ai.models.%s.price, in US dollars per million tokens, "+
					"as in price: {input: 2, output: 8}", l.AI.Models[name].Model, name)
			}
		}
	}
}

// unpricedModels lists the entries with no price that a venue's work can call.
func (l *loader) unpricedModels(v *Venue) (names []string) {
	add := func(name string) {
		if m, known := l.AI.Models[name]; known && m.Price == nil && m.API != Script && m.API != ACP && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, agent := range l.reachable(v) {
		for name := agent.Model; name != "" && !agent.Remote; name = l.AI.Models[name].Fallback {
			add(name)
		}
		add(l.AI.Models[agent.Model].Via)
		if slices.ContainsFunc(agent.Tools, func(pattern string) bool { matched, _ := path.Match(pattern, imageTool); return matched }) {
			add(l.AI.Tools.Image.Model)
		}
	}
	return names
}
