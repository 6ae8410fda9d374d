hermes:
  hosts:
    agent-[1:3].example.com:
    canary.example.com:
      hermesctl_labels: [canary]
  vars:
    ansible_user: hermes
    hermesctl_project: "{{ inventory_dir }}/hermes"
    hermesctl_binary: "{{ inventory_dir }}/bin/hermesctl"
