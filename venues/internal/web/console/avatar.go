package console

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"unicode"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/web/api"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// hues is the number of hue classes in the style sheet.
const hues = 8

// avatar is how an agent or a person appears, the same on every page.
type avatar struct {
	Name    string
	Hue     int
	IsAgent bool
}

// agentAvatar gives each of up to eight agents a hue of its own.
func agentAvatar(cfg *config.Config, name agents.Name) avatar {
	f := avatar{Name: string(name), IsAgent: true}
	for other, agent := range cfg.Agents {
		if other < name {
			f.Hue = (f.Hue + 1) % hues
		} else if other == name {
			f.Name = cmp.Or(wording.Excerpt(agent.DisplayName, 40), f.Name)
		}
	}
	return f
}

// personAvatar takes one of the hues that a small team leaves free.
func personAvatar(p event.Person) avatar {
	return avatar{Name: wording.Person(p), Hue: hues - 1 - int(crc32.ChecksumIEEE([]byte(p.ID))%5)}
}

// Initial is the letter on the avatar.
func (f avatar) Initial() string {
	for _, r := range f.Name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return string(unicode.ToUpper(r))
		}
	}
	return "?"
}

// file is an attachment. Its URL is empty if there is nothing to open.
type file struct {
	Name, URL, Size string
	// IsPicture is set only for a stored file, so that no page loads from elsewhere.
	IsPicture bool
}

var pictureTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

func fileOf(a event.Attachment) file {
	f := file{Name: a.Name, IsPicture: a.Blob != "" && slices.Contains(pictureTypes, strings.ToLower(a.MediaType))}
	if a.Blob != "" || isWebLink(a.URL) {
		f.URL = api.AttachmentURL(a)
	}
	switch {
	case a.Size >= 1<<20:
		f.Size = fmt.Sprintf("%.1f MiB", float64(a.Size)/(1<<20))
	case a.Size >= 1<<10:
		f.Size = fmt.Sprintf("%d KiB", a.Size>>10)
	case a.Size > 0:
		f.Size = wording.Count(a.Size, "byte")
	}
	return f
}
