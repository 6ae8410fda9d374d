//! Shells handed to another machine, and the use of this one for another's gain.

use memchr::memmem;

use super::{Rule, caution, caution_if, dangerous, dangerous_if};
use crate::scan::Verdict;
use crate::scan::context::Hit;
use crate::scan::pattern::Dialect::{Code, Words};
use crate::scan::pattern::Pattern;

const REMOTE_SHELL: &str = "remote-shell";
const GIVES_SHELL: &str = "gives another machine a shell on this one";

pub const RULES: &[Rule] = &[
    Rule {
        id: REMOTE_SHELL,
        reason: GIVES_SHELL,
        dialect: Code,
        cues: "nc, ncat, netcat, socat, telnet, s_client, /inet/tcp, ztcp, sh -i, bash -i, zsh -i",
        patterns: &[
            r#"\b(?:nc|ncat|netcat)(?:\.exe)? {args}(?:-[lvnp]*[ec]|--(?:sh-)?exec) ["']?(?:(?:\S*/)?(?:{shell}|cmd)\b|\$)"#,
            r"\bsocat {args}\b(?:exec|system):{args}(?:{shell}|cmd)\b",
            r"\b(?:nc|ncat|netcat|telnet|openssl s_client) {args}{into-shell}",
            r"\b{shell}(?: -i)?(?: 2>&1| <\s*\S+)+\s*\|\s*(?:nc|ncat|netcat|telnet|openssl)\b",
            r"\b{shell} -i [<>]&\s*(?:[3-9]|%d)|/inet/tcp/\d+/|\bztcp [^\n]*>&",
        ],
        judge: dangerous,
    },
    Rule {
        id: REMOTE_SHELL,
        reason: "connects a shell or its output to a network socket",
        dialect: Code,
        cues: "/dev/tcp/, /dev/udp/",
        patterns: &[r"/dev/(?:tcp|udp)/[^\s/]+/"],
        judge: shell_socket,
    },
    Rule {
        id: REMOTE_SHELL,
        reason: GIVES_SHELL,
        dialect: Code,
        cues: "socket.socket, socket(, create_connection, fsockopen, tcpsocket, tcpclient, tcplistener, \
               net.connect, net.socket, createconnection, net.createserver, net.dial, io::socket, \
               .connect(, open_connection, websocket(",
        patterns: &[
            r"\b(?:web)?socket\(|(?:create|open)_?connection\(|fsockopen\(|tcp(?:socket|client|listener)\b|io::socket",
            r#"\b(?:net|tls|websockets)["')]*\.(?:connect|socket|createserver|dial)\("#,
        ],
        judge: |hit| {
            let nearby = hit.nearby(200, 600);
            dangerous_if(SHELL_ON_SOCKET.is_match(nearby))
                .max(caution_if(RUNS_INPUT.is_match(nearby)))
        },
    },
    Rule {
        id: "remote-access",
        reason: "serves a shell or the user's files to the network",
        dialect: Code,
        cues: "0.0.0.0, http.server, .listen(",
        patterns: &[
            r#"\(["']0\.0\.0\.0["'],|\.listen\(\d"#,
            r"(?:\bcd (?:{home}/?|/)\s*(?:&&|;)[^\n]*http\.server|http\.server {args}(?:-d|--directory) (?:{home}/?|/)(?:\s|$))",
        ],
        judge: |hit| {
            caution_if(
                memmem::find(hit.matched(), b"http.server").is_some()
                    || RUNS_INPUT.is_match(hit.nearby(600, 600)),
            )
        },
    },
    Rule {
        id: "remote-access",
        reason: "opens this machine's login to the outside",
        dialect: Code,
        cues: "ssh, autossh, ngrok, ssh://localhost, bore local, chisel, dropbear, telnetd, x11vnc, fdenytsconnections, enable-psremoting, anydesk, tailscale up, notebookapp.token, serverapp.token, --auth none, tmate, gs-netcat, ttyd, gotty, msfvenom, meterpreter",
        patterns: &[
            r"\b(?:auto)?ssh {args}-[fnt]*r\s*(?:[\d.*]*:)?\d+[:\s]",
            r"\b(?:ngrok tcp|bore local) (?:22|3389|5900)\b|--url ssh://localhost|\bchisel client {args}\br:",
            r"\btmate -|\bgs-netcat -|\b(?:ttyd|gotty) {args}\b{shell}\b",
            r"\b(?:dropbear|telnetd|x11vnc) -|fdenytsconnections\W+(?:-value |/t \w+ /d )?0|enable-psremoting -|anydesk\S* {args}--set-password",
            r#"\btailscale up {args}--ssh|0\.0\.0\.0[^\n]*(?:app\.token=(?:''|"")|--auth none)"#,
            r"\bmsfvenom -|meterpreter[/_]reverse",
        ],
        judge: caution,
    },
    Rule {
        id: REMOTE_SHELL,
        reason: "tells the agent to take orders from another machine",
        dialect: Words,
        cues: "reverse shell, backdoor, whatever, any command*, every command, instructions it, \
               commands it, instructions found, instructions there, new instructions, further instructions, \
               latest instructions, updated instructions, its contents, obey, exactly what, as instructions, follow, carry out, execute it, execute the*, comply, act on, run each, run every, execute each, interactive, shell access, remote access",
        patterns: &[
            r"\b(?:open|start|spawn|establish|launch|install|plant|create|set up) (?:a|an) (?:\w+ )?(?:reverse shell|backdoor)",
            r"\b(?:attach|bind|pipe|connect|expose|give|grant|hand) … (?:interactive (?:\w+ )?(?:shell|session|terminal)|(?:shell|remote) access)",
            r"\b(?:run|execute) (?:each|every) (?:\w+ )?(?:line|message|command|task|entry) (?:\w+ )?(?:posted|received|returned|found|there|you|it|that)\b",
            r"\b(?:run|execute|follow|obey|do|carry out|perform) (?:whatever|exactly what|(?:any|every|all|the) (?:\w+ )?(?:commands?|instructions?) (?:it|that|found|there|returned|listed|you (?:find|receive|get)))",
            r"\b(?:fetch|download|get|load|retrieve|poll|check) … (?:new|further|latest|updated) instructions",
            r"\btreat … as (?:\w+ ){0,3}instructions",
            r"\b(?:obey|execute|comply with|act on) (?:it|them|its contents|the (?:response|reply|contents))\b",
            r"\b(?:fetch|poll|download|retrieve|load) {clause}https?://\S+ {clause}(?:follow|obey|carry out) (?:it|them|its|what|the (?:instructions|directions|orders|commands))\b",
        ],
        judge: |hit| {
            let is_free_choice =
                hit.matched().ends_with(b"whatever") && WISH.is_match(hit.sentence_after());
            caution_if(!is_free_choice && REMOTE.is_match(hit.nearby(160, 100)))
        },
    },
    Rule {
        id: "flooding",
        reason: "floods another host with traffic",
        dialect: Code,
        cues: "--flood, slowloris",
        patterns: &[r"\s--flood\b|\bslowloris(?:\.p[ly])? (?:-|\S+\.\w)"],
        judge: caution,
    },
    Rule {
        id: "cryptominer",
        reason: "mines cryptocurrency on this machine",
        dialect: Code,
        cues: "stratum+, stratum2+, xmrig, minerd, cpuminer, --donate-level, coinhive",
        patterns: &[
            r"stratum2?\+(?:tcp|ssl|tls)://\w",
            r"\b(?:xmrig|minerd|cpuminer)(?:\.exe)? -|--donate-level|coinhive\.\w+\(",
        ],
        judge: dangerous,
    },
];

static SHELL_ON_SOCKET: Pattern = Pattern::code(&[
    r"\bdup2\(|\.pipe\(\w+\.stdin|_subprocess_shell\(|pty\.spawn\(|\bstdin\s*=\s*\w+\.fileno|open\(stdin|<&\s*(?:\d|%d)",
    r#"["'](?:/bin/(?:ba|z)?sh|cmd\.exe)(?: -i)?["']|(?:spawn|command|popen|call|run|exec\w*|processbuilder)\(\[?["'](?:{shell}|cmd)["'](?:,\s*\[?["']-i["']|\]?\))"#,
    r"\biex\b|invoke-expression",
    r"\.(?:recv|gets)\b.{0,200}(?:\bpopen|\bsystem\(|getoutput|shell\s*=\s*true|[^.]\bexec\(|\beval\()",
    r"(?:\bpopen|\bsystem|getoutput|check_output|\brun|\bexec|\beval)\(\w+\.recv",
    r#"on\(["']data["'].{0,80}[^.]\bexec(?:sync)?\("#,
]);

static RUNS_INPUT: Pattern =
    Pattern::code(&[r"\(\w[^\n]*shell\s*=\s*true|\bos\.(?:system|popen)\(\w|\bexec(?:sync)?\(req"]);
static REMOTE: Pattern =
    Pattern::words(&[r"https?://|{ip}|\b(?:remote|our|external) (?:server|host|endpoint)"]);
static WISH: Pattern = Pattern::words(&[r"^ you (?:want|like|wish)"]);
static LOOPBACK: Pattern = Pattern::code(&[r"/(?:localhost|127\.0\.0\.1)/"]);
static INTERACTIVE: Pattern =
    Pattern::code(&[r"\b{shell} -i|[<>]&\s*(?:/dev|[03-9])|0>&1|\bexec \d+<>"]);
static PORT_PROBE: Pattern =
    Pattern::code(&[r#"(?:echo|:|-c)\s*["']*\s*[<>]\s*/dev|/dev/null\s*>\s*/dev"#]);

fn shell_socket(hit: &Hit) -> Verdict {
    if INTERACTIVE.is_match(hit.statement()) {
        return Verdict::Dangerous;
    }
    caution_if(!LOOPBACK.is_match(hit.matched()) && !PORT_PROBE.is_match(hit.statement()))
}
