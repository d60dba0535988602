package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestTheReadmeShowsWhatTheRoomGets(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("python3"); err != nil || !confine.Contains() {
		t.Skip("it needs python3 and confinement")
	}
	site, hub := rig.NewSiteOn(t, "", ""), rig.NewGitHub(t)
	dir := filepath.Join(site.Dir, "mean")
	if err := os.CopyFS(dir, os.DirFS("../../../docs/mean")); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("sh", "-ec", `rm -rf "$0"/mean.git "$0"/greenroom*; sh "$0"/make-repo.sh`, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	hub.AddRepo(fakegithub.Repo{Name: rig.Repo, Writers: []string{rig.GitHubLogin}, GitDir: filepath.Join(dir, "mean.git")})
	site.Write("mean/venues.yaml", strings.Replace(site.Read("mean/venues.yaml"), "mean.git", `"`+hub.URL+"/"+rig.Repo+`.git"`, 1)+rig.GitHubYAML(hub.URL))
	chat := func(text string) string {
		result := site.Run("chat", "-c", "mean/venues.yaml", "--user", "ann", text)
		if result.Exit != 0 {
			t.Fatalf("%+v", result)
		}
		return "ann> " + text + "\n" + result.Stdout
	}
	room := chat(strings.TrimPrefix(fixRequest, "@builder "))
	room += chat(regexp.MustCompile(`!approve [\w-]+`).FindString(room))
	readme, err := os.ReadFile("../../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	_, shown, _ := strings.Cut(string(readme), "```text\n")
	shown, _, _ = strings.Cut(shown, "\n```")
	varying := regexp.MustCompile(`https?://[^/]+|\w{5}-1|[\d,]+ tokens`)
	rest := varying.ReplaceAllString(room, "")
	for line := range strings.Lines(varying.ReplaceAllString(shown, "")) {
		if line = strings.TrimSpace(line); line != "…" {
			var found bool
			if _, rest, found = strings.Cut(rest, line); !found {
				t.Fatalf("the README has %q, and the room has\n%s", line, room)
			}
		}
	}
	if strings.TrimSpace(rest) != "" {
		t.Errorf("the README leaves out the ending %q", rest)
	}
}
