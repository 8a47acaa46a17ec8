# Turns a task, typed into the Actions tab, into a pull request.
# Copy it to .github/workflows/, and replace OWNER.
name: Task

on:
  workflow_dispatch:
    inputs:
      task:
        description: What to do
        required: true

permissions:
  contents: write
  pull-requests: write

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      # Set up your project's language here, as for its tests.
      - run: npm install --global @anthropic-ai/claude-code
      - id: karajan
        uses: OWNER/karajan@v0.1.0
        with:
          command: run
          task: ${{ inputs.task }}
          pr: true
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ github.token }}
      - if: always() && steps.karajan.outputs.report
        uses: actions/upload-artifact@v6
        with:
          name: report
          path: ${{ steps.karajan.outputs.report }}
