//! Addresses, completed by the real bash.

use super::with_skills;
use crate::support::{HERMESCTL, Sandbox};

/// What bash offers at the end of `line`.
fn offers(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let script = r#"
        hermesctl() { "$PROGRAM" "$@"; }
        eval "$(hermesctl completions bash)"
        COMP_POINT=${#COMP_LINE}
        read -ra COMP_WORDS <<< "$COMP_LINE"
        [[ $COMP_LINE == *' ' ]] && COMP_WORDS+=('')
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        function=$(complete -p hermesctl | sed 's/.*-F \([^ ]*\).*/\1/')
        "$function" hermesctl "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
        printf '%s\n' "${COMPREPLY[@]}"
    "#;
    let mut bash = sandbox.tool("bash");
    bash.args(["-c", script]).env("PROGRAM", HERMESCTL).env("COMP_LINE", line);
    sandbox.finish(&mut bash).code(0).stdout.lines().map(str::to_owned).collect()
}

#[test]
fn each_argument_is_offered_the_addresses_that_it_takes() {
    let sandbox = with_skills(2);
    sandbox.project.append("hermes.toml", "profiles.work.inherit = true\n");
    sandbox.apply();
    sandbox.home.append("skills/s01/SKILL.md", "learned\n").skill("skills/$(touch ran)", "odd");

    assert_eq!(offers(&sandbox, "hermesctl adopt "), ["'skill.$(touch ran)'", "skill.s01"]);
    assert_eq!(offers(&sandbox, "hermesctl discard s0"), ["s01"]);
    assert_eq!(offers(&sandbox, "hermesctl plan --target skill."), ["skill.s00", "skill.s01"]);
    assert_eq!(offers(&sandbox, "hermesctl inspect work:skill.s00"), ["skill.s00"]);
    assert_eq!(offers(&sandbox, "hermesctl remove col"), ["collection.all"]);
    assert_eq!(offers(&sandbox, "hermesctl adopt --al"), ["--all"]);
    assert_eq!(offers(&sandbox, "hermesctl rollb"), ["rollback"]);
    assert!(!sandbox.project.exists("ran"));
}
