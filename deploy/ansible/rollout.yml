# One host first, then a quarter of them at a time. An error or a conflict stops the rollout.
- name: Converge Hermes homes
  hosts: hermes
  gather_facts: false
  serial: "{{ hermesctl_batches | default([1, '25%']) }}"
  max_fail_percentage: 0
  roles:
    - hermesctl
