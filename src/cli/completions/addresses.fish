
# Addresses come from the manifest and the home, so hermesctl is asked for them.
function __fish_hermesctl_find_addresses
    set -g __fish_hermesctl_addresses (hermesctl completions fish --line (commandline -cp | string collect) 2> /dev/null)
    set -q __fish_hermesctl_addresses[1]
end
complete -c hermesctl -f -n __fish_hermesctl_find_addresses -a '$__fish_hermesctl_addresses'
for option in target retry upgrade
    complete -c hermesctl -l $option -x -n __fish_hermesctl_find_addresses -a '$__fish_hermesctl_addresses'
end
