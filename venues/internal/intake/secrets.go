package intake

const secretNotice = "You sent a key or a token. I masked it, so it is not stored and no agent sees it. " +
	"It is still in the chat, or wherever you copied it from: delete it there, and replace the key."

// mask takes the secrets out of a part of the input, and notes if there were any.
func (a *arrival) mask(text string) string {
	masked := a.roster.Mask.Text(text)
	a.hadSecret = a.hadSecret || masked != text
	return masked
}

// tellOfSecret tells a person in the chat once for a message, and at most once a minute.
func (a *arrival) tellOfSecret() {
	if a.hadSecret && a.external == nil && a.rates.allow(rateKey{a.venue.ID, a.sender.ID, secretNotices}, stamp{a.id, a.at}, 1) {
		a.say(secretNotice)
	}
}
