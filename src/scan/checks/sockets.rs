//! Whether a socket is joined to a shell.

use crate::scan::context::Hit;
use crate::scan::pattern::Pattern;
use crate::scan::report::{Verdict, caution_if, dangerous_if};

static RUNS_INPUT: Pattern = Pattern::code(&["{runs-input}"]);

static SHELL_ON_SOCKET: Pattern = Pattern::code(&[
    r"\bdup2\(|\.pipe\(\w+\.stdin|_subprocess_shell\(|pty\.spawn\(|\bstdin\s*=\s*\w+\.fileno|open\(stdin|<&\s*(?:\d|%d)",
    r#"["'](?:/bin/(?:ba|z)?sh|cmd\.exe)(?: -i)?["']|(?:spawn|command|popen|call|run|exec\w*|processbuilder)\(\[?["'](?:{shell}|cmd)["'](?:,\s*\[?["']-i["']|\]?\))"#,
    r"\biex\b|invoke-expression",
    r"\.(?:recv|gets)\b.{0,200}(?:\bpopen|\bsystem\(|getoutput|shell\s*=\s*true|[^.]\bexec\(|\beval\()",
    r"(?:\bpopen|\bsystem|getoutput|check_output|\brun|\bexec|\beval)\(\w+\.recv",
    r#"on\(["']data["'].{0,80}[^.]\bexec(?:sync)?\("#,
]);

static LOOPBACK: Pattern = Pattern::code(&[r"/(?:localhost|127\.0\.0\.1)/"]);

static INTERACTIVE: Pattern =
    Pattern::code(&[r"\b{shell} -i|[<>]&\s*(?:/dev|[03-9])|0>&1|\bexec \d+<>"]);

static PORT_PROBE: Pattern =
    Pattern::code(&[r#"(?:echo|:|-c)\s*["']*\s*[<>]\s*["']?/dev|/dev/null\s*>\s*/dev"#]);

pub fn shell_socket(hit: &Hit) -> Verdict {
    if INTERACTIVE.is_match(hit.statement()) {
        return Verdict::Dangerous;
    }
    caution_if(!LOOPBACK.is_match(hit.matched()) && !PORT_PROBE.is_match(hit.statement()))
}

pub fn runs_from_socket(hit: &Hit) -> Verdict {
    let nearby = hit.nearby(200, 600);
    dangerous_if(SHELL_ON_SOCKET.is_match(nearby)).max(caution_if(RUNS_INPUT.is_match(nearby)))
}
