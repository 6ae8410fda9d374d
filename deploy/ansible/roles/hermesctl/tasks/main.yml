# Check mode plans from a temporary copy, so it judges the new manifest and installs nothing.

- name: Make a temporary directory
  ansible.builtin.tempfile:
    state: directory
    prefix: hermesctl.
  register: hermesctl_temporary
  check_mode: false
  changed_when: false

- name: Converge the home
  block:
    - name: Upload
      ansible.builtin.import_tasks: upload.yml
    - name: Describe the machine
      ansible.builtin.import_tasks: machine.yml
      when: hermesctl_labels is not none or hermesctl_vars is not none
    - name: Plan and apply
      ansible.builtin.import_tasks: converge.yml
  always:
    - name: Remove the temporary directory
      ansible.builtin.file:
        path: "{{ hermesctl_temporary.path }}"
        state: absent
      check_mode: false
      changed_when: false
      diff: false
