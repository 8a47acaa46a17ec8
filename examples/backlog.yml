# Spreads the open items of BACKLOG.md over four machines, and opens a pull request for each accepted one.
# Copy it to .github/workflows/, and replace OWNER.
name: Backlog

on: workflow_dispatch

permissions:
  contents: write
  pull-requests: write

concurrency: backlog

jobs:
  batch:
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    strategy:
      fail-fast: false # a rejected item is no reason to stop the others
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      # Set up your project's language here, as for its tests.
      - run: npm install --global @anthropic-ai/claude-code
      - uses: OWNER/karajan@v0.1.0
        with:
          command: install
      - run: karajan batch BACKLOG.md --shard "$SHARD" --pr --no-wait
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ github.token }}
