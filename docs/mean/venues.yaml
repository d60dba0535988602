# The worked case of ../repositories.md. It needs git and python3, and no key.
ai:
  tools:
    workspace: {repo: mean.git, base: main}
    commands:
      run_tests: {argv: [python3, -B, test_mean.py], description: Run the tests}
  venues:
    - id: dev
      conversation: {platform: sandbox, sceneId: dev}
      visibility: summary
      members: [{agent: builder}, {agent: reviewer}]
      access: {admins: [ann]}
