# Save as .gitlab-ci.yml in a clone of Kubespray. It needs a runner that is set up as in gitlab-runner.toml.
.fleet:
  # Kubespray's own image, which has its collections, with muster added by add-muster.Dockerfile.
  image: $CI_REGISTRY_IMAGE/kubespray-muster
  tags: [kubevirt]
  # A cancelled job's pod is deleted, and takes its VMs along.
  interruptible: true
  # 75 means that the cluster had no room. A test that fails is not tried again.
  retry: { max: 2, exit_codes: 75 }
  variables:
    PR_ID: $CI_MERGE_REQUEST_IID
    # A job's folder is writable by all, and Ansible would not look for its settings in such a one.
    ANSIBLE_CONFIG: ansible.cfg
  script:
    - >-
      muster run "tests/files/$CASE.yml" --
      ansible-playbook --become -e @tests/common_vars.yml -e "@tests/files/$CASE.yml" cluster.yml
  artifacts:
    when: on_failure
    paths: [.muster/out/diagnostics]
    expire_in: 1 week

quick:
  extends: .fleet
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "schedule"
  parallel:
    matrix:
      - CASE: [ubuntu24-calico-all-in-one, debian12-cilium]

# A label takes effect in the merge request's next pipeline.
extended:
  extends: .fleet
  rules:
    - if: $CI_MERGE_REQUEST_LABELS =~ /(^|,)ci-(extended|full)(,|$)/
    - if: $CI_PIPELINE_SOURCE == "schedule"
  parallel:
    matrix:
      - CASE: [ubuntu24-flannel-ha, almalinux9-calico, flatcar4081-calico]

full:
  extends: .fleet
  rules:
    - if: $CI_MERGE_REQUEST_LABELS =~ /(^|,)ci-full(,|$)/
    - if: $CI_PIPELINE_SOURCE == "schedule"
  parallel:
    matrix:
      - CASE: [ubuntu24-calico-ha-recover, ubuntu24-cilium-sep, fedora43-crio]
