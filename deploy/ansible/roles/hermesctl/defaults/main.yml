# On the controller: the directory with the manifest, its lock and perhaps vendor/.
hermesctl_project: "{{ undef(hint='set hermesctl_project to the directory of the manifest') }}"
hermesctl_manifest: hermes.toml
# On the controller: a build for the hosts. Leave it empty if they have hermesctl_program already.
hermesctl_binary: ""
# On the controller: where status.yml puts a file for each host.
hermesctl_status_dir: "{{ inventory_dir }}/status"

# On each host.
hermesctl_program: ~/.local/bin/hermesctl
hermesctl_dir: ~/.local/share/hermesctl
hermesctl_home: ~/.hermes

# The name that [hosts."…"] overlays are matched against.
hermesctl_host: "{{ inventory_hostname }}"
# A list of labels, and a mapping of values for templates. With either, even an empty one, the role
# writes the home's machine file, hermesctl.toml.
hermesctl_labels: null
hermesctl_vars: null
# The commit that `hermesctl status` reports. By default, that of hermesctl_project's checkout.
hermesctl_revision: "{{ hermesctl_described.stdout | default('') }}"
# Which conflicts stop the rollout: `any`, or `blocking`, which are those that keep a new or changed
# declaration from the home.
hermesctl_stop_at: any
# More arguments for both plan and apply, such as [--offline] or [--target, volume.team].
hermesctl_args: []
