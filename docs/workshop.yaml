# The example team, with tools: the builder writes a file, a command checks it, and the file comes
# back to the room. It needs no key, and no program but Go's own gofmt:
#
#   greenroom chat -c docs/workshop.yaml "Write a greeting in Go"
#
# agents.md explains each part. The command is confined; on Windows, see confinement.md first.
database: sqlite:../greenroom.db

ai:
  agentsDir: ../agents
  tools:
    # Without "approval: never", each write and each run waits for "!approve".
    # Leave it out wherever a command runs what an agent wrote.
    workspace: {root: ../work, approval: never}
    commands:
      check_syntax:
        argv: [gofmt, -e, -l, .]
        description: Check that every Go file in the workspace parses
        approval: never
  venues:
    - id: product-room
      conversation: {platform: sandbox, sceneId: product-room}
      visibility: summary
      members: [{agent: planner}, {agent: builder}, {agent: reviewer}]
      access: {admins: [operator]}
