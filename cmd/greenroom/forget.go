package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues"
)

func newForget(global *globals) *cobra.Command {
	var url, platform string
	command := &cobra.Command{
		Use:   "forget PERSON",
		Short: "Erase what a person wrote and asked for",
		Long: "Erase a person's messages, files, requests, notes, schedules and direct-chat folder, and what others' work has quoted of them.\n" +
			"PERSON is their id on the platform, or github:LOGIN. This cannot be undone.",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			cfg, err := global.load(config.Options{})
			if err != nil {
				return err
			}
			erased, err := forget(command.Context(), cfg, url, platform, args[0])
			if err == nil {
				fmt.Fprintln(command.OutOrStdout(), erased)
			}
			return err
		},
	}
	command.Flags().StringVar(&platform, "platform", "", "only the person with that id on this `PLATFORM`")
	command.Flags().StringVar(&url, "url", "", "the running gateway's `URL`, if it is not at http.listen")
	return command
}

// forget changes the database itself if it is free, and otherwise asks the gateway that has it.
func forget(ctx context.Context, cfg *config.Config, url, platform, person string) (erased venues.Forgotten, err error) {
	asked := map[string]string{"person": person, "platform": platform}
	if url == "" {
		if erased, err = venues.Forget(ctx, cfg, chatFolders{fileTools(cfg), cfg}, platform, person); !errors.Is(err, venues.ErrInUse) {
			return erased, err
		}
		url, asked["database"] = localURL(cfg.HTTP.Listen), cfg.DatabaseID() // Another team's gateway may be at that address.
	}
	if err := (client{url, cfg.HTTP.Token}).call(ctx, http.MethodPost, "/api/forget", asked, &erased); err != nil {
		return erased, fmt.Errorf("%w; --url says where the running gateway is", err)
	}
	return erased, nil
}

// chatFolders are the workspaces, from which a person's own can be removed.
type chatFolders struct {
	agents.Files
	cfg *config.Config
}

// plainID matches an id that a folder's name shows whole and unchanged. Any other's folder is found by its chat.
var plainID = regexp.MustCompile(`^[A-Za-z0-9-]{1,39}$`)

func (c chatFolders) RemoveChatFolders(platform string, person adapters.UserID, chats []adapters.Location) (removed int, _ error) {
	var names []string
	if plainID.MatchString(string(person)) {
		names = append(names, cmp.Or(regexp.QuoteMeta(platform), `[a-z]+`)+"-"+string(person)+`-[0-9a-f]{24}`)
	}
	for _, chat := range chats {
		names = append(names, regexp.QuoteMeta(chatFolder(agents.Owner{Thread: chat, Person: person})))
	}
	theirs := regexp.MustCompile(`^(` + strings.Join(names, "|") + `)$`)
	for _, v := range append([]config.Venue{{}}, c.cfg.AI.Venues...) {
		use := c.cfg.WorkspaceOf(v.ID, true)
		if !use.PerChat {
			continue
		}
		folders, err := os.ReadDir(use.Root)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return removed, err
		}
		for _, folder := range folders {
			if theirs.MatchString(folder.Name()) {
				if err := os.RemoveAll(filepath.Join(use.Root, folder.Name())); err != nil {
					return removed, err
				}
				removed++
			}
		}
	}
	return removed, nil
}
