package inbox

import (
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/github/record"
)

func claimBy(key string) string {
	return record.Claim(key, "room").Comment(adapters.Issue{Repo: "acme/shop", Number: 1})
}

func posted(body string, trusted bool) entry {
	p := entryOf(adapters.Comment{Body: body})
	p.trusted = trusted
	return p
}

func TestAQuotedMessageIsAPersonsAndAnEditedOneIsNot(t *testing.T) {
	claim := claimBy("claim-0-a")
	for body, byPerson := range map[string]bool{
		"Why this?\n```\n" + claim + "\n```": true,
		"I got:\n" + claim + "\nWhy?":        true,
		claim:                                false,
		"A note above\r\n" + claim + "\r\n":  false,
		claim + "\r\nA note below":           false,
	} {
		if p := posted(body, true); p.byPerson() != byPerson || p.isClaim() == byPerson {
			t.Errorf("byPerson is %v and isClaim is %v for:\n%s", p.byPerson(), p.isClaim(), body)
		}
	}
}

func TestAStrangersCopyWinsNoClaim(t *testing.T) {
	const ours, theirs = "claim-0-ours", "claim-0-theirs"
	th := thread{posted(claimBy(ours), false), posted(claimBy(theirs), true), posted(claimBy(ours), true)}
	if got := th.claimant(0, ours); got != theirs {
		t.Errorf("%q wins", got)
	}
	if got := th[:1].claimant(0, ours); got != ours {
		t.Errorf("%q wins when our own account is not trusted", got)
	}
}
