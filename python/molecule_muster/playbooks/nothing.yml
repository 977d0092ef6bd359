# Molecule wants a playbook for create and destroy. By the time that it runs this one, the driver has run muster.
- name: Finish
  hosts: localhost
  gather_facts: false
  tasks: []
