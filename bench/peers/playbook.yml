# Three tasks at any size: a loop would start Python again for each VM.
- hosts: localhost
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    vmis: "{{ (lookup('file', 'vmis.json') | from_json)['items'] }}"
  tasks:
    - name: Create the VMs
      kubernetes.core.k8s:
        definition: "{{ vmis }}"

    - name: Wait for their addresses
      kubernetes.core.k8s_info:
        api_version: kubevirt.io/v1
        kind: VirtualMachineInstance
        namespace: "{{ vmis[0].metadata.namespace }}"
      register: found
      until: found.resources | selectattr('status.interfaces.0.ipAddress', 'defined') | length == vmis | length
      delay: 1
      retries: 300

    - name: Write the inventory
      ansible.builtin.copy:
        dest: "{{ playbook_dir }}/inventory.json"
        content: |
          {"all": {"hosts": {
          {% for vmi in found.resources %}
            "{{ vmi.metadata.name }}": {"ansible_host": "{{ vmi.status.interfaces[0].ipAddress }}"}{{ "" if loop.last else "," }}
          {% endfor %}
          }}}
