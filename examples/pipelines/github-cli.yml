# Save in .github/workflows, in a repository that has muster in its package.json.
name: Fleet
on: pull_request
permissions:
  contents: read

jobs:
  # This runner has no cluster, so a fork's pull request is safe here.
  review:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - run: npm ci
      - run: npx muster preview fleet.yaml --format markdown --stack fleet > preview.md
      - run: cat preview.md >> "$GITHUB_STEP_SUMMARY"
      # A fork's token cannot comment, so its reviewers read the summary.
      - if: github.event.pull_request.head.repo.full_name == github.repository
        run: gh pr comment "$NUMBER" --body-file preview.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}

  # A runner pod in the cluster, with POD_NAME, POD_UID and POD_NAMESPACE set.
  test:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - uses: actions/cache@v4
        with:
          path: ~/.cache/muster
          key: muster-${{ runner.arch }}-${{ hashFiles('package-lock.json') }}
      - run: npm ci
      - run: npx muster toolchain ci
      - run: npx muster run fleet.yaml -- ansible-playbook playbook.yml
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: diagnostics
          path: .muster/out/diagnostics
          include-hidden-files: true
