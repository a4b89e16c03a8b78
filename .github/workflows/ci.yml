name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          # The functions' version, then the oldest that the command supports. The last is `python3`.
          python-version: |
            3.13
            3.11
          cache: pip
          cache-dependency-path: requirements-dev.txt
      - run: .ci/run
