package engagement

import "github.com/greenroom/greenroom/agents"

// The recall tools. They are offered and guarded as declared tools are, and their results refer to the chat's messages.
const (
	ToolSearchHistory = "search_history"
	ToolRemember      = "remember"
	ToolRecentWork    = "recent_work"
)

// SearchArguments are those of ToolSearchHistory.
type SearchArguments struct {
	Query  string `json:"query"`
	Person string `json:"person,omitempty"`
	Since  string `json:"since,omitempty" jsonschema:"YYYY-MM-DD"`
	Until  string `json:"until,omitempty"`
}

// RememberArguments are those of ToolRemember.
type RememberArguments struct {
	Text     string `json:"text"`
	About    string `json:"about,omitempty" enum:"venue,person"`
	Replaces int64  `json:"replaces,omitempty" jsonschema:"A note's number"`
}

// RecentWorkArguments are those of ToolRecentWork.
type RecentWorkArguments struct {
	Since string `json:"since,omitempty" jsonschema:"YYYY-MM-DD, or such as 24h or 7d"`
}

// RecallTools describes them.
var RecallTools = []agents.ToolSpec{
	{Name: ToolSearchHistory, Description: "Search what was said here, in any thread, by keywords. Cite a hit's link.", Parameters: agents.SchemaOf[SearchArguments]()},
	{Name: ToolRemember, Description: "Keep a short note for later requests, for the whole venue or about the person speaking.", Parameters: agents.SchemaOf[RememberArguments]()},
	{Name: ToolRecentWork, Description: "List what was asked, done and left open here.", Parameters: agents.SchemaOf[RecentWorkArguments]()},
}
