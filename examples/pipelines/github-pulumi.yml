# Save in .github/workflows, in a repository that has muster in its package.json and the files of examples/project.
name: Fleet through Pulumi
on: pull_request
permissions:
  contents: read
  pull-requests: write

jobs:
  # A runner pod in the cluster, with POD_NAME, POD_UID and POD_NAMESPACE set.
  test:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    env:
      # The state lasts as long as the job.
      PULUMI_BACKEND_URL: file://${{ github.workspace }}
      PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - run: npm ci
      - run: npx muster toolchain ci >> "$GITHUB_PATH"
      - uses: pulumi/actions@v7
        with:
          command: preview
          stack-name: ci
          cloud-url: ${{ env.PULUMI_BACKEND_URL }}
          upsert: true
          comment-on-pr: true
      - uses: pulumi/actions@v7
        with:
          command: up
          stack-name: ci
          cloud-url: ${{ env.PULUMI_BACKEND_URL }}
          parallel: 256
      - run: npx muster export --stack ci --wait login
      - run: ansible-playbook -i .muster/out/inventory.json playbook.yml
      - if: always()
        uses: pulumi/actions@v7
        with:
          command: destroy
          stack-name: ci
          cloud-url: ${{ env.PULUMI_BACKEND_URL }}
