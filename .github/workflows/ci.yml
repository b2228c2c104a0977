name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run

  tlc:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      TLA_TOOLS_URL: https://github.com/tlaplus/tlaplus/releases/download/v1.7.4/tla2tools.jar
      TLA_TOOLS_SHA256: ${{ vars.TLA_TOOLS_SHA256 }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 21
      - name: Fetch TLC and verify its checksum
        run: |
          : "${TLA_TOOLS_SHA256:?Set this repository variable to the SHA-256 of $TLA_TOOLS_URL}"
          curl --fail --silent --show-error --location --output "$RUNNER_TEMP/tla2tools.jar" "$TLA_TOOLS_URL"
          echo "$TLA_TOOLS_SHA256  $RUNNER_TEMP/tla2tools.jar" | sha256sum --check --strict
      - run: npm run formal:tlc -- "$RUNNER_TEMP/tla2tools.jar"
