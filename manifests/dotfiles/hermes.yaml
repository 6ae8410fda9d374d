# One person's Hermes on two machines. Secrets come from the environment, never from this file:
#
#   OPENROUTER_API_KEY=example hermesctl apply --file manifests/dotfiles/hermes.yaml \
#     --home /tmp/hermes-dotfiles --host laptop
#
# A server also answers on Telegram, and needs TELEGRAM_BOT_TOKEN.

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

mcp:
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

    # A messaging channel is a token, its settings, and the users who may talk to it.
    env:
      TELEGRAM_BOT_TOKEN: { from_env: TELEGRAM_BOT_TOKEN }
    config:
      platforms:
        telegram:
          enabled: true
        webhook:
          enabled: true
          extra: { host: 127.0.0.1, port: 8644 }
    pairing:
      telegram: ["1001"]

    # With no `secret`, each server makes its own, in webhook_subscriptions.json.
    webhooks:
      pushes:
        events: [push]
        prompt: Sum up the push to {repository.name}.
        deliver: telegram
        deliver_extra: { chat_id: "1001" }
