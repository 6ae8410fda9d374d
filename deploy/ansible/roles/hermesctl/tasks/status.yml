- name: Ask for the status
  ansible.builtin.command:
    argv: ["{{ hermesctl_program }}", status, --format, json, --home, "{{ hermesctl_home }}"]
  register: hermesctl_status
  check_mode: false
  changed_when: false
  # A host whose manifest is broken exits 1, and still has a status.
  failed_when: >-
    '"host"' not in hermesctl_status.stdout | default('')

- name: Keep it on the controller
  delegate_to: localhost
  become: false
  block:
    - name: Make the directory
      ansible.builtin.file:
        path: "{{ hermesctl_status_dir }}"
        state: directory
        mode: "0755"
      run_once: true

    - name: Write the file
      ansible.builtin.copy:
        content: "{{ hermesctl_status.stdout }}"
        dest: "{{ hermesctl_status_dir }}/{{ inventory_hostname }}.json"
        mode: "0644"
      changed_when: false
