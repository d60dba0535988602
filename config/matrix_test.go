package config_test

import (
	"path/filepath"
	"testing"

	_ "github.com/greenroom/greenroom/adapters/matrix"
	"github.com/greenroom/greenroom/config"
)

func TestMatrixNeedsAHomeserverAndAllowForDirectChats(t *testing.T) {
	project(t, files{"venues.yaml": "endpoints: [{name: m, platform: matrix, token: t}]\nai:\n" + realModel +
		`  venues: [{id: all, conversation: {platform: matrix, sceneType: private, sceneId: "*"}, members: [{agent: a, botEndpoint: m}]}]`})
	_, err := config.Load("venues.yaml", config.Options{})
	wantErrors(t, err, "venues.yaml:1: endpoints[0].apiUrl: is required", "venues.yaml:4: ai.venues[0].access.allow: is required")
}

func TestMatrixKeepsItsKeysBesideTheDatabaseOrTheFile(t *testing.T) {
	for database, want := range map[string]string{"sqlite:data/g.db": "data/greenroom-matrix", "postgres://127.0.0.1/g": "greenroom-matrix"} {
		c := load(t, files{"venues.yaml": "database: " + database + "\nendpoints: [{name: m, platform: matrix, token: t, apiUrl: 'http://127.0.0.1:1'}]\n" + minimal})
		equal(t, c.Endpoints[0].StateDir, filepath.Join(filepath.Dir(c.Path), want))
	}
}
