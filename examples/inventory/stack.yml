# An inventory for Ansible: the stack in MUSTER_STACK, else the selected one.
plugin: muster
