package discord

import (
	"encoding/json"
	"testing"
)

func TestPermissionsFollowDiscordsOrder(t *testing.T) {
	// The server is 1, the bot 2, its roles 3 and 4, and 5 is a role that it lacks. 2048 is Send Messages.
	for name, c := range map[string]struct {
		grants, overwrites string
		maySend            bool
	}{
		"granted to everyone":    {`{"id":"1","permissions":"2048"}`, ``, true},
		"granted to its role":    {`{"id":"4","permissions":"2048"}`, ``, true},
		"granted to another":     {`{"id":"5","permissions":"2048"}`, `{"id":"5","allow":"2048","deny":"0"}`, false},
		"denied to everyone":     {`{"id":"3","permissions":"2048"}`, `{"id":"1","allow":"0","deny":"2048"}`, false},
		"a role over everyone":   {``, `{"id":"3","allow":"2048","deny":"0"},{"id":"1","allow":"0","deny":"2048"}`, true},
		"allowing over denying":  {``, `{"id":"3","allow":"2048","deny":"0"},{"id":"4","allow":"0","deny":"2048"}`, true},
		"the member over a role": {``, `{"id":"2","allow":"0","deny":"2048"},{"id":"3","allow":"2048","deny":"0"}`, false},
		"administrator over all": {`{"id":"3","permissions":"8"}`, `{"id":"2","allow":"0","deny":"2048"}`, true},
	} {
		var scene channelWithOverwrites
		var grants []rolePermissions
		if err := json.Unmarshal([]byte(`{"guild_id":"1","permission_overwrites":[`+c.overwrites+`]}`), &scene); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal([]byte("["+c.grants+"]"), &grants); err != nil {
			t.Fatal(err)
		}
		if got := scene.permissionsOf(2, []string{"3", "4"}, grants)&sendMessages != 0; got != c.maySend {
			t.Errorf("%s: may send is %v", name, got)
		}
	}
}
