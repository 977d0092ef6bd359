driver:
  name: muster
  options:
    timeout: 5m
platforms:
  - name: web
    image: quay.io/containerdisks/debian:12
    memory: 1Gi
    groups: [servers]
provisioner:
  name: ansible
  playbooks:
    converge: ../../playbook.yml
verifier:
  name: testinfra
scenario:
  test_sequence: [destroy, create, converge, verify, destroy]
