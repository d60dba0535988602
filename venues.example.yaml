## A team of three in a sandbox room. It works as it is, with no key and no account:
##
##   greenroom chat -c venues.example.yaml "Plan a login page"
##
## Copy it to venues.yaml, beside the agents folder, and remove the "# " before the settings that
## you want. Lines that start with "##" explain them. "greenroom check" reports every error with its
## line, and docs/configuration.md has every key. Paths are relative to this file.

## Where all state is stored. Also postgres://USER:PASSWORD@HOST/NAME, or mysql://…
# database: sqlite:greenroom.db

## Any address that other machines can reach needs a token.
# http:
#   listen: 0.0.0.0:8787
#   token: ${GREENROOM_TOKEN}

## The bots that agents speak through. A sandbox venue needs none listed here.
# endpoints:
#   ## Discord, with a bot for each agent. Turn on each bot's Message Content intent.
#   - {name: discord-planner, platform: discord, token: "${DISCORD_PLANNER_TOKEN}"}
#   - {name: discord-builder, platform: discord, token: "${DISCORD_BUILDER_TOKEN}"}
#   - {name: discord-reviewer, platform: discord, token: "${DISCORD_REVIEWER_TOKEN}"}
#   ## Slack, with one app in Socket Mode. The other agents post through it, under their own names.
#   - {name: slack-planner, platform: slack, token: "${SLACK_BOT_TOKEN}", appToken: "${SLACK_APP_TOKEN}"}
#   - {name: slack-builder, via: slack-planner, persona: {name: Builder}}
#   - {name: slack-reviewer, via: slack-planner, persona: {name: Reviewer}}
#   ## For Matrix and Telegram, docs/matrix.md and docs/telegram.md each have a whole file.

## Record each collaboration as an issue. The token needs to read and write the repository's issues.
# github:
#   repo: your-org/your-repo
#   token: ${GITHUB_TOKEN}

ai:
  agentsDir: agents

  ## With no models, each agent answers from its script.yaml. A chat platform needs a real model.
  ## "default" is used by every agent whose agent.json names no other.
  # models:
  #   default:
  #     api: openai
  #     model: gpt-6.1-terra
  #     apiKey: ${OPENAI_API_KEY}
  #   claude:
  #     api: anthropic
  #     model: claude-sonnet-5-5
  #     apiKey: ${ANTHROPIC_API_KEY}
  #   local:
  #     api: ollama
  #     model: qwen3
  #   ## Any OpenAI-compatible server: vLLM, llama.cpp, OpenRouter, Gemini.
  #   hosted:
  #     baseUrl: http://127.0.0.1:8000/v1
  #     model: your-model
  #     contextTokens: 32768

  ## An agent gets the tools that its agent.json lists; the builder lists them all.
  ## Writing a file or running a command waits for approval, so give each venue its admins too.
  ## docs/agents.md has an example. Programs are confined, as docs/confinement.md describes; one
  ## that has network, as an MCP program does by default, needs http.token. A venue can have its own workspace.
  # tools:
  #   workspace: {root: work}
  #   commands:
  #     run_tests: {argv: [go, test, ./...], description: Run the project's tests}
  #   mcp:
  #     docs: {argv: [docs-server]}

  venues:
    - id: product-room
      conversation: {platform: sandbox, sceneType: group, sceneId: product-room}
      ## visible: each agent posts as it works. summary: one post at the end. backstage: only the answer.
      visibility: visible
      ## The entry agent gets the messages that address nobody. Address the others as "@builder" or "qa: …".
      entry: planner
      members:
        - {agent: planner, botEndpoint: planner-bot, aliases: [pm]}
        - {agent: builder, botEndpoint: builder-bot, aliases: [dev]}
        - {agent: reviewer, botEndpoint: reviewer-bot, aliases: [qa]}
      ## In the sandbox, a person's id is the user name that their messages carry.
      # access: {admins: [operator]}

    ## In Discord's developer mode, right-click a channel or a person to copy the id.
    # - id: discord-room
    #   conversation: {platform: discord, sceneId: "123456789012345678"}
    #   unaddressed: ignore
    #   members:
    #     - {agent: planner, botEndpoint: discord-planner}
    #     - {agent: builder, botEndpoint: discord-builder}
    #     - {agent: reviewer, botEndpoint: discord-reviewer}
    #   access: {admins: ["234567890123456789"]}
    #   workspace: {root: discord-work}
    #   limits: {tokensPerDay: 2000000}

    ## A Slack channel's id is at the bottom of its details. Invite the app to the channel.
    # - id: slack-room
    #   conversation: {platform: slack, sceneId: C0123456789}
    #   visibility: summary
    #   unaddressed: ignore
    #   replyIn: thread
    #   members:
    #     - {agent: planner, botEndpoint: slack-planner}
    #     - {agent: builder, botEndpoint: slack-builder}
    #     - {agent: reviewer, botEndpoint: slack-reviewer}
    #   access: {admins: [U0123456789]}
    #   workspace: {root: slack-work}
    #   schedules:
    #     - {id: standup, cron: "0 9 * * 1-5", prompt: "Sum up yesterday's work and what is blocked."}
    #   limits: {tokensPerDay: 2000000}
