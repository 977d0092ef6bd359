- name: Log in to every host of the fleet
  hosts: all
  gather_facts: false
  tasks:
    - name: Ask the guest for its name
      ansible.builtin.command: hostname
      register: guest
      changed_when: false

    - name: Check that each address leads to its own VM
      ansible.builtin.assert:
        that: guest.stdout == inventory_hostname
        success_msg: "{{ inventory_hostname }} answers at {{ ansible_host }}"
