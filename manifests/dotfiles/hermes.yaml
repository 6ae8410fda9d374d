# One person's Hermes on two machines. The key comes from the environment, never from this file:
#
#   OPENROUTER_API_KEY=example hermesctl apply --file manifests/dotfiles/hermes.yaml \
#     --home /tmp/hermes-dotfiles --host laptop

version: 1

soul: SOUL.md

files:
  skins/harbour.yaml: skins/harbour.yaml

env:
  OPENROUTER_API_KEY: { from_env: OPENROUTER_API_KEY }

skills:
  hermesctl: builtin
  bisect-regression: ../../skills/bisect-regression

plugins:
  hermesctl: builtin

config:
  model:
    provider: openrouter
    default: anthropic/claude-sonnet-4.6
  display:
    skin: harbour
  goals:
    max_turns: 30
  skills:
    # The agent reviews its skills half as often, and its edits wait for approval.
    creation_nudge_interval: 20
    write_approval: true
  mcp_servers:
    time:
      command: uvx
      args: [mcp-server-time]

hosts:
  laptop:
    config:
      goals:
        max_turns: 10

  "server-*":
    skills:
      bisect-regression: false
      task-handoff: ../../skills/task-handoff
    plugins:
      disk-cleanup: true
