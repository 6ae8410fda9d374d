
# Addresses come from the manifest and the home, so hermesctl is asked for them.
_hermesctl_with_addresses() {
    local found word
    if ! found=$(hermesctl completions bash --line "${COMP_LINE:0:COMP_POINT}" 2> /dev/null); then
        _hermesctl "$@"
        return
    fi
    COMPREPLY=()
    while IFS= read -r word; do COMPREPLY+=("$word"); done <<< "$found"
}
complete -F _hermesctl_with_addresses -o bashdefault -o default hermesctl
