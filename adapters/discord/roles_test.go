package discord_test

import (
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters"
)

func TestRolesAreReadAsTheyAreNow(t *testing.T) {
	r := newFixture(t)
	person := r.AddPerson("Bea")
	roles := func() string {
		found, err := r.chat.(adapters.RoleReader).Roles(t.Context(), r.room.Scene, person.ID)
		r.must(err)
		return strings.Join(found, " ")
	}
	equal(r, "at first", roles(), "")
	role := r.AddRole("staff", person.ID)
	equal(r, "with a role", roles(), role)
	r.Leave(person.ID)
	equal(r, "after leaving", roles(), "")
}
