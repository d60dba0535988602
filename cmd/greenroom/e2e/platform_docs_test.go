package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// TestThePlatformDocsYAMLPassesCheck takes a page's first whole file, and tries each later fragment
// in place of the lines that it replaces.
func TestThePlatformDocsYAMLPassesCheck(t *testing.T) {
	t.Parallel()
	blocks := regexp.MustCompile("(?s)( *)```yaml\n(.*?)```")
	for _, page := range []string{"discord.md", "matrix.md", "slack.md", "telegram.md"} {
		text, err := os.ReadFile(filepath.Join(rig.Root(), "docs", page))
		if err != nil {
			t.Fatal(err)
		}
		var files []string
		for _, block := range blocks.FindAllStringSubmatch(strings.ReplaceAll(string(text), "\r", ""), -1) {
			switch yaml := strings.ReplaceAll("\n"+block[2], "\n"+block[1], "\n")[1:]; {
			case strings.HasPrefix(yaml, "display_information:"): // Slack's manifest has a test of its own.
			case len(files) == 0:
				files = append(files, yaml)
			case strings.HasPrefix(yaml, "endpoints:"):
				_, rest, _ := strings.Cut(files[0], "\nai:")
				files = append(files, yaml+"\nai:"+rest)
			default:
				files = append(files, regexp.MustCompile(`conversation: .*\n`).ReplaceAllLiteralString(files[0], strings.ReplaceAll(yaml, "\naccess:", "\n      access:")))
			}
		}
		if len(files) != 3 {
			t.Errorf("%s has %d examples, want a team on one token, separate bots and direct chats", page, len(files))
		}
		for _, file := range files {
			site := rig.NewSite(t, file)
			for _, name := range regexp.MustCompile(`\$\{(\w+)}`).FindAllStringSubmatch(file, -1) {
				prefix := "xoxb-"
				if strings.Contains(name[1], "APP") {
					prefix = "xapp-"
				} else if page == "telegram.md" {
					prefix = "123:"
				}
				site.Env = append(site.Env, name[1]+"="+prefix+name[1])
			}
			if result := site.Run("check"); result.Exit != 0 {
				t.Errorf("%s:\n%s\n%+v", page, file, result)
			}
		}
	}
}
