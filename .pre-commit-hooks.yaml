- id: hermesctl-lock
  name: hermes.lock is current
  description: Fails if the manifest is invalid or its lock is stale. It needs no home.
  entry: hermesctl lock --locked
  language: rust
  pass_filenames: false
  always_run: true

- id: hermesctl-check
  name: the Hermes home matches the manifest
  description: Fails on drift or a stale lock. It needs no network.
  entry: hermesctl plan --check
  language: rust
  pass_filenames: false
  always_run: true
