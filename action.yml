name: hermesctl plan
description: Show what a pull request changes on each machine, and fail on drift or a stale lock
branding:
  icon: git-pull-request
  color: purple

inputs:
  manifest:
    description: The manifest. By default, the one at the top of the workspace
    default: ""
  home:
    description: The Hermes home to check for drift. Without one, only the manifest and its lock are checked
    default: ""
  host:
    description: The name that the manifest's host overlays match. By default, the runner's
    default: ""
  labels:
    description: Labels that choose overlays, separated by commas
    default: ""
  base:
    description: The commit to compare with. By default, a pull request's base; `none` shows the plan instead
    default: ""
  diff:
    description: Whether the summary shows what changes inside files
    default: "true"

outputs:
  report:
    description: The path of the summary as Markdown, for a comment
    value: ${{ steps.plan.outputs.report }}

runs:
  using: composite
  steps:
    - name: Get hermesctl, unless the runner has it
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: |
        if command -v hermesctl; then exit; fi
        bin=$RUNNER_TEMP/hermesctl/bin
        mkdir -p "$bin"
        echo "$bin" >> "$GITHUB_PATH"
        case $(uname -s) in Darwin) system=apple-darwin ;; *) system=unknown-linux-musl ;; esac
        machine=$(uname -m)
        name=hermesctl-$ACTION_REF-${machine/arm64/aarch64}-$system
        release=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF
        cd "$bin/.."
        if [[ $ACTION_REF == v* ]] && curl --fail --silent --location --remote-name-all "$release/$name.tar.gz"; then
          curl --fail --silent --show-error --location "$release/SHA256SUMS" | grep -F "$name.tar.gz" | shasum -a 256 --check
          tar -xzf "$name.tar.gz" --strip-components 1 -C "$bin" "$name/hermesctl"
        else
          cargo install --locked --path "$GITHUB_ACTION_PATH" --bin hermesctl --root .
        fi

    - name: Plan
      id: plan
      shell: bash
      env:
        INPUT_MANIFEST: ${{ inputs.manifest }}
        INPUT_HOME: ${{ inputs.home }}
        INPUT_HOST: ${{ inputs.host }}
        HERMESCTL_LABELS: ${{ inputs.labels }}
        INPUT_BASE: ${{ inputs.base }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
        INPUT_DIFF: ${{ inputs.diff }}
      run: |
        scratch=$(mktemp -d "$RUNNER_TEMP/hermes-plan.XXXXXX")
        home=${INPUT_HOME:-$scratch/home}
        options=(--home "${home/#\~/$HOME}")
        if [[ -n $INPUT_MANIFEST ]]; then options+=(--file "$INPUT_MANIFEST"); fi
        if [[ -n $INPUT_HOST ]]; then options+=(--host "$INPUT_HOST"); fi
        # An empty home always differs, so with one only a stale lock calls for `--check`.
        if [[ -n $INPUT_HOME ]] || ! hermesctl lock --locked "${options[@]}" &> /dev/null; then
          options+=(--check)
        fi
        # Nor has an empty home any secret to compare.
        if [[ -z $INPUT_HOME ]]; then options+=(--no-secrets); fi
        if [[ $INPUT_DIFF == true ]]; then options+=(--diff); fi

        status=0
        hermesctl plan --format markdown "${options[@]}" > "$scratch/plan.md" || status=$?
        if [[ ! -s $scratch/plan.md ]]; then
          echo "hermesctl could not make a plan. The step's log says why." > "$scratch/plan.md"
        fi

        base=${INPUT_BASE:-$PULL_REQUEST_BASE}
        if [[ -n $base && $base != none ]]; then
          repository=$(dirname "${INPUT_MANIFEST:-.}")
          if [[ -d $INPUT_MANIFEST ]]; then repository=$INPUT_MANIFEST; fi
          git -C "$repository" cat-file -e "$base" 2> /dev/null || git -C "$repository" fetch --quiet --depth=1 -- origin "$base"
          comparing=(--format markdown ${INPUT_MANIFEST:+--file "$INPUT_MANIFEST"})
          if [[ $INPUT_DIFF != true ]]; then comparing+=(--brief); fi
          if ! hermesctl diff "${comparing[@]}" -- "$base" > "$scratch/diff.md"; then
            echo "hermesctl could not compare the commits. The step's log says why." > "$scratch/diff.md"
            status=1
          fi
          # The plan for an empty home says nothing more, unless it has failed.
          if [[ -n $INPUT_HOME || $status != 0 ]]; then cat "$scratch/plan.md" >> "$scratch/diff.md"; fi
          mv "$scratch/diff.md" "$scratch/plan.md"
        fi
        cat "$scratch/plan.md" >> "$GITHUB_STEP_SUMMARY"
        echo "report=$scratch/plan.md" >> "$GITHUB_OUTPUT"
        if [[ $status == 2 ]]; then
          echo "::error::The home has drifted or the lock is stale. The job summary has the plan."
        fi
        exit "$status"
