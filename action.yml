name: Downwind
description: Fail a pull request that breaks a reader of your data, and say who is downwind of it.
branding: {icon: wind, color: blue}

inputs:
  base:
    description: The commit to compare with. By default, the merge base with the pull request's target.
    default: ""
  strict:
    description: Also fail on a blind spot in a changed file.
    default: "false"
  warn-only:
    description: Report everything, and block nothing.
    default: "false"
  comment:
    description: "Keep one comment on the pull request up to date. Needs `pull-requests: write`."
    default: "true"
  directory:
    description: Where the repository is checked out.
    default: .
  extras:
    description: Extras to install, such as `postgres` for a store in PostgreSQL.
    default: ""
  token:
    description: The token that writes the comment. The check itself never sees it.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 if nothing blocks, 1 if a finding blocks, 2 if the check could not run.
    value: ${{ steps.check.outputs.exit-code }}
  report:
    description: The path of the report, in Markdown.
    value: ${{ steps.check.outputs.report }}

# Inputs reach the scripts through the environment, so that none is taken for shell code. `-I` keeps Python from
# importing the files of the repository under check.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        venv="$RUNNER_TEMP/downwind"
        "$PYTHON" -I -m venv "$venv"
        bin="$venv/bin"
        [ -d "$bin" ] || bin="$venv/Scripts"
        cd "$GITHUB_ACTION_PATH"
        "$bin/python" -I -m pip install --quiet --constraint constraints.txt ".${EXTRAS:+[$EXTRAS]}"
        echo "bin=$bin" >> "$GITHUB_OUTPUT"

    - id: check
      shell: bash
      env:
        BIN: ${{ steps.install.outputs.bin }}
        BASE: ${{ inputs.base }}
        STRICT: ${{ inputs.strict }}
        WARN_ONLY: ${{ inputs.warn-only }}
        DIRECTORY: ${{ inputs.directory }}
      run: |
        options=(--format github -C "$DIRECTORY")
        [ -z "$BASE" ] || options+=(--base "$BASE")
        [ "$STRICT" != true ] || options+=(--strict)
        [ "$WARN_ONLY" != true ] || options+=(--warn-only)
        report="$(mktemp "$RUNNER_TEMP/downwind-report.XXXXXX")"
        code=0
        GITHUB_STEP_SUMMARY="$report" "$BIN/downwind" check "${options[@]}" || code=$?
        cat "$report" >> "$GITHUB_STEP_SUMMARY"
        printf 'exit-code=%s\nreport=%s\n' "$code" "$report" >> "$GITHUB_OUTPUT"

    - id: comment
      if: inputs.comment == 'true'
      shell: bash
      env:
        BIN: ${{ steps.install.outputs.bin }}
        REPORT: ${{ steps.check.outputs.report }}
        DIRECTORY: ${{ inputs.directory }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        "$BIN/python" -I "$GITHUB_ACTION_PATH/integrations/github_comment.py" "$REPORT" "$DIRECTORY"

    - id: verdict
      shell: bash
      env:
        CODE: ${{ steps.check.outputs.exit-code }}
      run: exit "$CODE"
