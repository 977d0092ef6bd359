platforms:
  - name: ubuntu24
    cloud_image: ubuntu-2404
    vm_cpu_cores: 1
    vm_memory: 1024
    node_groups: [web]
  - name: debian12
    cloud_image: debian-12
provisioner:
  name: ansible
  playbooks:
    converge: ../../playbook.yml
scenario:
  test_sequence: [destroy, create, converge, destroy]
