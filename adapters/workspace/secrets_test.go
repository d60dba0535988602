package workspace_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/workspace"
	"github.com/greenroom/greenroom/agents"
)

func TestSecretFilesAreRefusedUnlessNamed(t *testing.T) {
	b := newBench(t)
	b.Workspace = workspace.NewPerOwner(func(agents.Owner) workspace.Folder {
		return workspace.Folder{Path: b.at("."), AllowFiles: []string{"testdata/*.key"}}
	})
	refused := []string{".env", "app/.ENV.local", "prod.env", ".env~", "tls/server.key", "id_ed25519", ".aws/credentials"}
	for _, name := range refused {
		b.put(name, "secret")
	}
	if os.Symlink(".env", b.at("notes.txt")) == nil && os.Symlink(".aws", b.at("cloud")) == nil {
		refused = append(refused, "notes.txt", "cloud/credentials")
	}
	for _, name := range refused {
		_, loadErr := b.Load(agents.Invocation{Files: everything}, name)
		for _, tool := range []string{"read_file", "attach_file", "write_file"} {
			if _, err := b.call(everything, tool, name); !errors.Is(err, agents.ErrOutsideAuthority) || !strings.Contains(err.Error(), "allowFiles") || loadErr == nil {
				t.Errorf("%s %s: got %v, and from Load %v", tool, name, err, loadErr)
			}
		}
		b.holds(name, "secret")
	}
	for _, name := range []string{".env.example", "id_ed25519.pub", "env.go", "keys.txt", "testdata/server.key"} {
		b.text(everything, "write_file", name)
		if got := b.text(everything, "read_file", name); got != "new" {
			t.Errorf("%s reads as %q", name, got)
		}
	}
}

func TestAKeyAtTheCutIsMasked(t *testing.T) {
	b := newBench(t)
	b.put("public/log", strings.Repeat(" ", 8<<10-12)+"ghp_"+strings.Repeat("Zq7X", 9)+strings.Repeat(" more", 9000))
	if got := strings.TrimSpace(b.text(public, "read_file", "public/log")); strings.Contains(got, "Zq7X") || !strings.HasPrefix(got, "[secret:") {
		t.Errorf("got %q", got)
	}
}
