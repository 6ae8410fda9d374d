name: hermesctl
version: 0.1.0
description: Adds `hermes plan`, `hermes apply` and a dashboard tab, which run hermesctl.
