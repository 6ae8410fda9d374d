- name: Run hermesctl
  vars:
    program: "{{ hermesctl_borrowed.dest | default(hermesctl_program) }}"
    project: "{{ hermesctl_temporary.path if ansible_check_mode else hermesctl_dir }}/project"
    options:
      - --locked
      - --file
      - "{{ project }}/{{ hermesctl_manifest }}"
      - --home
      - "{{ hermesctl_home }}"
      - --host
      - "{{ hermesctl_host }}"
  environment:
    HERMESCTL_REVISION: "{{ hermesctl_revision }}"
    HERMESCTL_MACHINE_FILE: "{{ hermesctl_machine.dest | default('') }}"
  block:
    - name: Plan
      ansible.builtin.command:
        argv: "{{ [program, 'plan', '--check'] + (['--diff'] if ansible_diff_mode else []) + options + hermesctl_args }}"
      when: ansible_check_mode or ansible_diff_mode
      register: hermesctl_plan
      check_mode: false
      changed_when: ansible_check_mode and hermesctl_plan.rc == 2
      failed_when: hermesctl_plan.rc not in [0, 2]

    - name: Show the plan
      ansible.builtin.debug:
        msg: "{{ hermesctl_plan.stdout_lines }}"
      when: hermesctl_plan.rc | default(0) == 2

    - name: Apply
      ansible.builtin.command:
        argv: "{{ [program, 'apply', '--yes', '--format', 'json'] + options + hermesctl_args }}"
      when: not ansible_check_mode
      register: hermesctl_apply
      changed_when: hermesctl_apply.rc in [0, 2] and (hermesctl_apply.stdout | from_json).changed
      failed_when: hermesctl_apply.rc not in [0, 2]

- name: Report
  when: not ansible_check_mode
  vars:
    result: "{{ hermesctl_apply.stdout | from_json }}"
    conflicts: "{{ result.changes | selectattr('action', 'eq', 'conflict') | list }}"
  block:
    - name: Show what was rescued
      ansible.builtin.debug:
        msg: "{{ result.rescued }}"
      when: result.rescued | length > 0

    - name: Show the conflicts
      ansible.builtin.debug:
        msg: "{{ conflicts | items2dict('address', 'reason') }}"
      when: conflicts | length > 0

    - name: Stop at conflicts
      ansible.builtin.fail:
        msg: "{{ conflicts | items2dict('address', 'reason') }}"
      when:
        - hermesctl_apply.rc == 2
        - hermesctl_stop_at != 'blocking' or conflicts | selectattr('blocks_a_change') | list | length > 0
