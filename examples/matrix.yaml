# One spec for every cell of a matrix. docs/parameters.md says where variables are expanded.
kind: fleet
name: test-${DISTRO:-ubuntu}
defaults:
  image: quay.io/containerdisks/${DISTRO:-ubuntu}:${RELEASE:-24.04}
  memory: ${MEMORY:-2Gi}
  cloudInit:
    runcmd:
      - echo "${HOME} is the guest's, and ${DISTRO:-so is this}"
machines:
  node:
    count: ${NODES:-1}
