# Checks that each pull request's tests fail without its code and pass with it. Needs no agent or key.
# Copy it to .github/workflows/, and replace OWNER.
name: Verify

on:
  pull_request:
    types: [opened, reopened, synchronize, labeled, unlabeled]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # for the merge base
          persist-credentials: false
      # Set up your project's language here, as for its tests.
      - uses: OWNER/karajan@v0.1.0
        with:
          refactor: ${{ contains(github.event.pull_request.labels.*.name, 'refactor') }}
