# Addresses come from the manifest and the home, so hermesctl is asked for them.
_hermesctl() {
    local found
    if found=$(hermesctl completions zsh --line "${words[1,CURRENT-1]} $PREFIX" 2> /dev/null); then
        compadd -- "${(@f)found}"
    else
        _hermesctl_options "$@"
    fi
}
