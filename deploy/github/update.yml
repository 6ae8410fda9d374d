# For the manifest's own repository, as .github/workflows/update.yml: once a week it moves the pins,
# and opens or updates one pull request. Replace OWNER and REV.
name: Update Hermes's skills

on:
  schedule:
    - cron: "23 6 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

jobs:
  update:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      # It checks the manifest, and leaves hermesctl on the PATH.
      - uses: OWNER/hermesctl@REV
      - name: Move the pins
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          # Exit code 2 is a patch that conflicts. Its pin stays, and the body says so.
          hermesctl lock --upgrade --format markdown > "$RUNNER_TEMP/body.md" || [[ $? == 2 ]]
          if [[ -z $(git status --porcelain) ]]; then exit; fi
          if [[ -f vendor/hermesctl.json ]]; then hermesctl vendor && git add --force vendor; fi
          git switch --quiet --create hermesctl/update
          git add --all
          git -c user.name=hermesctl -c user.email=hermesctl@users.noreply.github.com commit --quiet --message "Update Hermes's skills"
          git push --quiet --force origin hermesctl/update
          if [[ -n $(gh pr list --head hermesctl/update --json number --jq '.[].number') ]]; then
            gh pr edit hermesctl/update --body-file "$RUNNER_TEMP/body.md"
          else
            gh pr create --head hermesctl/update --title "Update Hermes's skills" --body-file "$RUNNER_TEMP/body.md"
          fi
