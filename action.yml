name: hermesctl plan
description: Fail on drift or a stale lock, and write the plan to the job summary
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
  diff:
    description: Whether the summary shows what changes inside files
    default: "true"

outputs:
  report:
    description: The path of the plan as Markdown, short enough for a comment
    value: ${{ steps.plan.outputs.report }}

runs:
  using: composite
  steps:
    - name: Build hermesctl, unless the runner has it
      shell: bash
      run: |
        if ! command -v hermesctl; then
          cargo install --locked --path "$GITHUB_ACTION_PATH" --bin hermesctl --root "$RUNNER_TEMP/hermesctl"
          echo "$RUNNER_TEMP/hermesctl/bin" >> "$GITHUB_PATH"
        fi

    - name: Plan
      id: plan
      shell: bash
      env:
        INPUT_MANIFEST: ${{ inputs.manifest }}
        INPUT_HOME: ${{ inputs.home }}
        INPUT_HOST: ${{ inputs.host }}
        HERMESCTL_LABELS: ${{ inputs.labels }}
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
        cat "$scratch/plan.md" >> "$GITHUB_STEP_SUMMARY"
        echo "report=$scratch/plan.md" >> "$GITHUB_OUTPUT"
        if [[ $status == 2 ]]; then
          echo "::error::The home has drifted or the lock is stale. The job summary has the plan."
        fi
        exit "$status"
