# yaml-language-server: $schema=./hermes.schema.json
version: 1

# `hermesctl plan` shows how the home differs from this file, and `hermesctl apply` makes it match.
# What is not mentioned here is not managed, and stays as it is.

skills:
  hermesctl: builtin # teaches the agent to propose changes through this file
  # pdf: anthropics/skills/skills/pdf
  # notes: ./skills/notes

plugins:
  hermesctl: builtin # gives the agent's own command line `plan` and `apply`

# config:
#   skills:
#     write_approval: true
