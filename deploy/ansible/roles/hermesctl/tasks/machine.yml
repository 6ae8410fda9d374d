- name: Write the machine file
  vars:
    # JSON with `=` for `:` is an inline table of TOML.
    machine_file: |
      host = {{ hermesctl_host | to_json(ensure_ascii=false) }}
      labels = {{ hermesctl_labels | default([], true) | to_json(ensure_ascii=false) }}
      vars = {{ hermesctl_vars | default({}, true) | to_json(ensure_ascii=false, separators=(', ', ' = ')) }}
  block:
    - name: Write it for this run
      ansible.builtin.copy:
        content: "{{ machine_file }}"
        dest: "{{ hermesctl_temporary.path }}/hermesctl.toml"
        mode: "0600"
      register: hermesctl_machine
      check_mode: false
      changed_when: false
      diff: false

    - name: Make the home
      ansible.builtin.command:
        argv: [mkdir, -p, -m, "700", "{{ hermesctl_home }}"]
        creates: "{{ hermesctl_home }}"

    - name: Keep it, so that `hermesctl plan` works on the host
      ansible.builtin.copy:
        content: "{{ machine_file }}"
        dest: "{{ hermesctl_home }}/hermesctl.toml"
        mode: "0640"
        backup: true
