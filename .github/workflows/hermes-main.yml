# Most people install Hermes from git, so this shows early what its next release will break.
name: Hermes's main branch

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - name: Install Hermes from a checkout, as its own installer does
        working-directory: ${{ runner.temp }}
        run: |
          git clone --depth 1 https://github.com/NousResearch/hermes-agent.git
          git -C hermes-agent log --oneline -1
          python -m venv venv
          venv/bin/pip install --quiet --editable ./hermes-agent aiohttp
      - run: cargo test --locked --no-fail-fast
        env:
          HERMESCTL_TEST_VENV: ${{ runner.temp }}/venv
