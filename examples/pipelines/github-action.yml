# Save in .github/workflows. The repository needs no package.json, only matrix.yaml and playbook.yml of the examples.
name: Fleets
on: pull_request
permissions:
  contents: read

jobs:
  # A runner pod in the cluster, with POD_NAME, POD_UID and POD_NAMESPACE set.
  test:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    strategy:
      matrix:
        include:
          - { distro: fedora, release: "43" }
          - { distro: ubuntu, release: "24.04" }
    steps:
      - uses: actions/checkout@v5
      # Name the repository that you have muster from, and a tag or a commit of it.
      - uses: your-org/muster@v0.2.0
      - run: muster run matrix.yaml -- ansible-playbook playbook.yml
        env:
          DISTRO: ${{ matrix.distro }}
          RELEASE: ${{ matrix.release }}
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: diagnostics-${{ matrix.distro }}
          path: .muster/out/diagnostics
          include-hidden-files: true
