name: hermesctl
version: 0.1.0
description: Adds `hermes plan` and `hermes apply`, which run hermesctl.
