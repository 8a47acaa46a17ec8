name: Karajan
description: Check that a change's tests go from red to green, or have AI coding CLIs make such a change

inputs:
  command:
    description: "`verify`, `run`, or `install`, which only puts `karajan` on the PATH"
    default: verify
  working-directory:
    description: The project's folder
    default: .
  base:
    description: For `verify`, what to compare with, by default a pull request's base. For `run`, the branch to start from
  refactor:
    description: For `verify`, `true` if no behaviour changes
    default: "false"
  retire:
    description: For `verify`, the tests that were removed or weakened on purpose, one a line
  allow:
    description: For `verify`, the source rules to let pass, or `suppressions`, one a line
  task:
    description: For `run`, what to do
  task-file:
    description: For `run`, a file that holds the task
  issue:
    description: For `run`, the number of the issue that holds the task
  coder:
    description: For `run`, who writes the code, as `name` or `name:model`
  reviewer:
    description: For `run`, who reviews it
  pr:
    description: For `run`, `true` to push an accepted branch and open a pull request
    default: "false"
  args:
    description: Further arguments, one a line

outputs:
  state:
    description: "`accepted`, `rejected`, `failed`, `paused`, `interrupted`, or `error` for bad usage"
    value: ${{ steps.karajan.outputs.state }}
  exit-code:
    description: Karajan's exit code
    value: ${{ steps.karajan.outputs.exit-code }}
  run:
    description: The run's id
    value: ${{ steps.karajan.outputs.run }}
  branch:
    description: The run's branch
    value: ${{ steps.karajan.outputs.branch }}
  proof:
    description: The run's proof, `red_green`, `waived` or `not_needed`
    value: ${{ steps.karajan.outputs.proof }}
  pull-request:
    description: The address of the run's pull request
    value: ${{ steps.karajan.outputs.pull-request }}
  report:
    description: The path of the run's report, as one HTML file
    value: ${{ steps.karajan.outputs.report }}
  unproved:
    description: How many things are listed as unproved. Empty if the line proof did not run
    value: ${{ steps.karajan.outputs.unproved }}
  sarif:
    description: The path of a SARIF file with what is unproved, and the analysers' findings
    value: ${{ steps.karajan.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: karajan
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs go through the environment: pasted into a script, an issue's title would run as code.
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_REFACTOR: ${{ inputs.refactor }}
        INPUT_RETIRE: ${{ inputs.retire }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_TASK_FILE: ${{ inputs.task-file }}
        INPUT_ISSUE: ${{ inputs.issue }}
        INPUT_CODER: ${{ inputs.coder }}
        INPUT_REVIEWER: ${{ inputs.reviewer }}
        INPUT_PR: ${{ inputs.pr }}
        INPUT_ARGS: ${{ inputs.args }}
      run: exec bash "$GITHUB_ACTION_PATH/scripts/action"
