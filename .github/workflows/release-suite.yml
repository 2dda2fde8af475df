# release-please owns the root's version, changelog and vX.Y.Z tag, which git installs pin.
name: Release suite

on:
  push:
    branches: [main]

permissions: {}

concurrency: release-suite

jobs:
  release-please:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # the release branch and the tag
      pull-requests: write
      issues: write # its labels
    steps:
      - uses: googleapis/release-please-action@v5
        with:
          config-file: .github/release-please-config.json
          manifest-file: .github/release-please-manifest.json
