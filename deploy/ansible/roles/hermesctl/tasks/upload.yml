- name: Install the program
  when: hermesctl_binary | length > 0
  diff: false
  block:
    - name: Make the program's directory
      ansible.builtin.file:
        path: "{{ hermesctl_program | dirname }}"
        state: directory

    - name: Copy the program
      ansible.builtin.copy:
        src: "{{ hermesctl_binary }}"
        dest: "{{ hermesctl_program }}"
        mode: "0755"
      register: hermesctl_installed

    - name: Copy the program for this check only
      ansible.builtin.copy:
        src: "{{ hermesctl_binary }}"
        dest: "{{ hermesctl_temporary.path }}/hermesctl"
        mode: "0755"
      when: ansible_check_mode and hermesctl_installed is changed
      register: hermesctl_borrowed
      check_mode: false
      changed_when: false

# One archive, because `copy` takes a round trip for each file and removes none.
- name: Send the project
  check_mode: false
  diff: false
  block:
    - name: Ask git for the commit, since the archive has no .git
      ansible.builtin.command:
        argv: [git, -C, "{{ hermesctl_project }}", describe, --always, --dirty, --abbrev=40, --exclude, "*"]
      delegate_to: localhost
      become: false
      register: hermesctl_described
      changed_when: false
      failed_when: false

    - name: Make a file for the archive
      ansible.builtin.tempfile:
        suffix: .tar.gz
      delegate_to: localhost
      become: false
      register: hermesctl_archive
      changed_when: false

    - name: Pack the project
      ansible.builtin.command:
        argv: [tar, -czf, "{{ hermesctl_archive.path }}", --exclude=.git, -C, "{{ hermesctl_project }}", .]
      environment:
        COPYFILE_DISABLE: "1" # or macOS adds ._ files
      delegate_to: localhost
      become: false
      changed_when: false

    - name: Upload the archive
      ansible.builtin.copy:
        src: "{{ hermesctl_archive.path }}"
        dest: "{{ hermesctl_temporary.path }}/project.tar.gz"
        mode: "0600"
      changed_when: false

    - name: Unpack the archive
      ansible.builtin.shell:
        cmd: mkdir project && tar -xzof project.tar.gz -C project
        chdir: "{{ hermesctl_temporary.path }}"
      changed_when: false
  always:
    - name: Remove the archive
      ansible.builtin.file:
        path: "{{ hermesctl_archive.path }}"
        state: absent
      when: hermesctl_archive.path is defined
      delegate_to: localhost
      become: false
      changed_when: false

- name: Compare it with the host's copy
  ansible.builtin.command:
    argv: [diff, -rq, "{{ hermesctl_temporary.path }}/project", "{{ hermesctl_dir }}/project"]
  register: hermesctl_compared
  check_mode: false
  changed_when: hermesctl_compared.rc != 0
  failed_when: false

# Always, since `diff` does not see execute bits.
- name: Keep it, so that `hermesctl plan` works on the host
  ansible.builtin.command:
    argv:
      - sh
      - -c
      - mkdir -p "$2" && rm -rf "$2/project" && mv "$1/project" "$2/project"
      - sh
      - "{{ hermesctl_temporary.path }}"
      - "{{ hermesctl_dir }}"
  when: not ansible_check_mode
  changed_when: false
