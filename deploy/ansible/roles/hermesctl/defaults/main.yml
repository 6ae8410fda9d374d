# On the controller: the directory with the manifest, its lock and perhaps vendor/.
hermesctl_project: "{{ undef(hint='set hermesctl_project to the directory of the manifest') }}"
hermesctl_manifest: hermes.toml
# On the controller: a build for the hosts. Leave it empty if they have hermesctl_program already.
hermesctl_binary: ""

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
# More arguments for both plan and apply, such as [--offline] or [--target, volume.team].
hermesctl_args: []
