name: Set up muster
description: Puts muster, Pulumi and the programs that they need on PATH, and caches them.
branding: { icon: server, color: blue }

inputs:
  tools:
    description: What muster toolchain installs. One of core, ci (with Ansible), nova (with Helm) and sandbox.
    default: ci
  node-version:
    description: The version of Node to set up. Empty keeps the job's own, which must be 20 or later.
    default: "22"

outputs:
  cache-hit:
    description: true if everything came from the cache.
    value: ${{ steps.cache.outputs.cache-hit }}

runs:
  using: composite
  steps:
    - if: inputs.node-version != ''
      uses: actions/setup-node@v5
      with:
        node-version: ${{ inputs.node-version }}
        package-manager-cache: false

    # hashFiles sees only the workspace, and a branch's name does not say which commit this is.
    - id: key
      shell: bash
      env:
        TOOLS: ${{ inputs.tools }}
      run: |
        case "$TOOLS" in
          core | ci | nova | sandbox) ;;
          *) echo "::error::The input tools must be core, ci, nova or sandbox."; exit 2 ;;
        esac
        cd "$GITHUB_ACTION_PATH"
        digest=$(
          {
            find . \( -name .git -o -name node_modules -o -path ./dist -o -path ./.muster \) -prune -o -type f -exec cksum {} + | sort
            node -p 'parseInt(process.versions.node)'
            # Ansible is in a virtual environment, which links to this Python.
            python3 -c 'import sys; print(sys.executable, sys.version_info[:2])' || true
          } | node -p 'crypto.createHash("sha256").update(fs.readFileSync(0)).digest("hex").slice(0, 24)'
        )
        echo "key=muster-$RUNNER_OS-$RUNNER_ARCH-$TOOLS-$digest" >> "$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/muster
        key: ${{ steps.key.outputs.key }}

    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        build=$(mktemp -d "$RUNNER_TEMP/muster-build.XXXXXX")
        trap 'rm -rf "$build"' EXIT
        tar -c -f - -C "$GITHUB_ACTION_PATH" --exclude=./.git --exclude=./node_modules --exclude=./dist . | tar -x -f - -C "$build"
        cd "$build"
        npm ci --ignore-scripts --include=dev --no-audit --no-fund
        npm pack --silent --ignore-scripts=false
        pinned() { echo "$1@$(node -p "require('./package.json').devDependencies['$1']")"; }
        mkdir -p "$RUNNER_TEMP/muster/bin"
        npm install --prefix "$RUNNER_TEMP/muster" --ignore-scripts --no-audit --no-fund \
          "$build"/muster-ci-muster-*.tgz "$(pinned @pulumi/pulumi)" "$(pinned @pulumi/kubernetes)"
        ln -sf ../node_modules/.bin/muster "$RUNNER_TEMP/muster/bin/muster"

    # Also after a hit, since this runner may lack a program that the earlier one had.
    - shell: bash
      env:
        TOOLS: ${{ inputs.tools }}
      run: |
        export MUSTER_CACHE_DIR="$RUNNER_TEMP/muster/cache"
        "$RUNNER_TEMP/muster/bin/muster" toolchain "$TOOLS" >> "$GITHUB_PATH"
        echo "$RUNNER_TEMP/muster/bin" >> "$GITHUB_PATH"
        echo "MUSTER_CACHE_DIR=$MUSTER_CACHE_DIR" >> "$GITHUB_ENV"

    # Now, since actions/cache would save nothing from a job whose tests fail.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/muster
        key: ${{ steps.key.outputs.key }}
