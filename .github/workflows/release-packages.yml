# Changesets owns each package's version, changelog, tag and npm release.
name: Release packages

on:
  push:
    branches: [main]

permissions: {}

concurrency: release-packages

jobs:
  version:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # the release branch
      pull-requests: write
    outputs:
      pending: ${{ steps.changesets.outputs.has-changesets }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - run: npm run tool -- changeset --version # installs the workspace
      - id: changesets
        uses: changesets/action@v2
        with:
          version-script: npm run release:version
          commit-message: "chore: version packages"
          pr-title: "chore: version packages"

  # GitHub starts no checks on a pull request that a workflow opened, so the merged commit is tested here.
  test:
    needs: version
    if: needs.version.outputs.pending == 'false'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # a slow test upgrades from the first release
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - run: .ci/run

  publish:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # tags
      id-token: write # provenance and trusted publishing
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
          registry-url: https://registry.npmjs.org
      - run: npm run release:publish -- --provenance
        env:
          GIT_COMMITTER_NAME: github-actions[bot]
          GIT_COMMITTER_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
      - run: git push origin --tags
