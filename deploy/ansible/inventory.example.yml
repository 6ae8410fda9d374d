hermes:
  hosts:
    agent-[1:3].example.com:
  vars:
    ansible_user: hermes
    hermesctl_project: "{{ inventory_dir }}/hermes"
    hermesctl_binary: "{{ inventory_dir }}/bin/hermesctl"
