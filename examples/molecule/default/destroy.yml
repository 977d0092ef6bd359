- name: Remove the platforms' VMs
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run muster down
      ansible.builtin.command:
        argv:
          - muster
          - down
          - "{{ molecule_file }}"
          - --state={{ molecule_ephemeral_directory }}/muster
          - --out={{ molecule_ephemeral_directory }}/muster/out
          - --inventory={{ molecule_ephemeral_directory }}/inventory/muster.json
      changed_when: true
