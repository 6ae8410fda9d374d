# Collects each host's status, for `hermesctl status status/`. A host that cannot be reached keeps
# its old file, and so comes to be shown as silent.
- name: Collect the status of Hermes homes
  hosts: hermes
  gather_facts: false
  tasks:
    - name: Collect
      ansible.builtin.import_role:
        name: hermesctl
        tasks_from: status
