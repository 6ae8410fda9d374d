//! A plan as Markdown, HTML, DOT and Mermaid.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use sha2::{Digest, Sha256};

use crate::support::{Outcome, Sandbox, skill_text};

/// One of each action, a change that is held back, and a board.
fn drifted() -> Sandbox {
    let sandbox = Sandbox::new();
    let project = &sandbox.project;
    project.skill("deploy", "deploy").skill("runbook", "runbook").skill("review", "review");
    project.append("deploy/SKILL.md", "Deploy to staging and wait ten minutes.\n");
    let kept = "
        skills.deploy = './deploy'
        skills.runbook = './runbook'
        boards.default.tasks.design.title = 'Design it'
    ";
    sandbox.manifest(&format!("{kept}bundles.legacy.skills = ['deploy']")).apply();

    project.edit("deploy/SKILL.md", "wait ten minutes", "watch the errors");
    sandbox.home.append("skills/runbook/SKILL.md", "Page the database team.\n");
    sandbox.manifest(&format!(
        "{kept}
        skills.review = './review'
        bundles.oncall.skills = ['runbook']
        plugins.disk-cleanup = true
        [boards.default.tasks.ship]
        title = 'Ship it'
        assignee = 'default'
        parents = ['design']
        skills = ['deploy', 'review']
        "
    ));
    sandbox
}

fn report(sandbox: &Sandbox, format: &str) -> Outcome {
    sandbox.run(&format!("plan --diff --format {format}")).code(0)
}

fn all<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    let pattern = Regex::new(pattern).unwrap();
    pattern.captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

/// What the page says, without its style and script.
fn body(page: &str) -> &str {
    all(r#"(?s)<body>\n(.*)<script type="module">"#, page)[0]
}

#[test]
fn golden_reports() {
    let sandbox = drifted();
    for format in ["markdown", "dot", "mermaid"] {
        report(&sandbox, format).golden(&format!("report-{format}"));
    }
    let mut page = report(&sandbox, "html");
    page.stdout = body(&page.stdout).to_owned();
    page.golden("report-html");
}

#[test]
fn every_format_keeps_the_exit_codes_of_check() {
    let (drifted, clean) = (drifted(), Sandbox::new());
    clean.manifest("");
    for format in ["markdown", "html", "dot", "mermaid"] {
        let line = format!("plan --check --format {format}");
        drifted.run(&line).code(2).says("skill.runbook");
        assert!(!clean.run(&line).code(0).stdout.is_empty());
    }
}

#[test]
fn the_page_loads_nothing_and_its_policy_admits_only_its_own_style_and_script() {
    let page = report(&drifted(), "html").stdout;
    let hash = |pattern| BASE64_STANDARD.encode(Sha256::digest(all(pattern, &page)[0]));
    let policy = format!(
        "default-src 'none'; base-uri 'none'; form-action 'none'; \
         style-src 'sha256-{}'; script-src 'sha256-{}'",
        hash("(?s)<style>(.*?)</style>"),
        hash(r#"(?s)<script type="module">(.*?)</script>"#)
    );
    assert_eq!(all(r#"Security-Policy" content="(.*)""#, &page), [policy]);
    let links = all(r#" (?:href|src)="([^"]*)""#, &page);
    assert!(!links.is_empty());
    for link in links {
        assert!(page.contains(&format!("id=\"{}\"", link.strip_prefix('#').unwrap())), "{link}");
    }
}

const HOSTILE: &str = "EVIL</pre></code></details></script><img src=x onerror=alert(1)>\"' \
    &lt; [link](https://example.com) @someone {{ 7*7 }} ``` \u{1b}[2J\u{202e}\"] --> x\\";

/// Hostile text in a skill, a file's name, an edit, a setting's name and value, and a task.
fn hostile() -> Sandbox {
    let sandbox = Sandbox::new();
    let lines = format!("{HOSTILE}\n```\n````\n~~~\r```\r# EVIL\n</details>\n");
    sandbox.project.skill("edited", "edited").skill("new", "new").append("new/SKILL.md", &lines);
    sandbox.project.write("new/EVIL<img src=x>`@someone`.md", "text\n");
    sandbox.manifest("skills.edited = './edited'").apply();
    sandbox.home.append("skills/edited/SKILL.md", &lines);
    sandbox.home.write("skills/edited/EVIL\n```\n<img src=x>", "text\n");
    sandbox.home.skill("skills/EVIL\"]<img src=x>\n```", "stray");
    let manifest = serde_json::json!({
        "skills": { "edited": "./edited", "new": "./new" },
        "config": { "display": { "EVIL\"]<img src=x>`&lt;\\": HOSTILE } },
        "boards": { "default": { "tasks": { "one": { "title": HOSTILE, "body": lines } } } },
        "policy": { "unmanaged": "report" },
    });
    sandbox.project.remove("hermes.toml").write("hermes.yaml", manifest.to_string());
    sandbox
}

fn hostile_report(format: &str) -> String {
    let text = report(&hostile(), format).says("EVIL").stdout;
    assert!(!text.contains(['\u{1b}', '\u{202e}', '\r']), "{text}");
    text
}

#[test]
fn hostile_text_stays_text_in_a_terminal() {
    assert!(hostile_report("text").contains(r"\u{1b}[2J\u{202e}"));
}

#[test]
fn hostile_text_stays_text_in_html() {
    let page = hostile_report("html");
    let ours = "header main section h1 h2 h3 p code small form label input span select option \
        button div details summary b pre ins del i mark ul li a svg marker path title rect text";
    for tag in all(r"</?([^\s>]*)", body(&page)) {
        assert!(ours.split(' ').any(|name| name == tag), "<{tag}>");
    }
    assert!(all(r"(<[^>]*EVIL)", &page).is_empty());
    assert_eq!(all("(</script)", &page).len(), 1);
    assert_eq!(all("(<pre)", &page).len(), all("(</pre)", &page).len());
    assert!(page.contains("&lt;img src=x onerror=alert(1)&gt;&quot;&#x27; &amp;lt;"));
    assert!(page.contains("{{ 7*7 }}"));
}

/// The lines that CommonMark puts outside code blocks.
fn prose(markdown: &str) -> String {
    let (mut prose, mut open) = (String::new(), None);
    for line in markdown.lines() {
        let ticks = line.trim_start().chars().take_while(|c| *c == '`').count();
        match open {
            None if ticks >= 3 => open = Some(ticks),
            None => prose += &format!("{line}\n"),
            Some(length) if ticks >= length && ticks == line.trim().len() => open = None,
            Some(_) => {}
        }
    }
    assert_eq!(open, None, "a code block is left open");
    prose
}

#[test]
fn hostile_text_stays_text_in_markdown() {
    let markdown = hostile_report("markdown");
    assert!(markdown.contains("<img src=x onerror=alert(1)>"));
    let prose = prose(&markdown);
    let prose = Regex::new("<code>[^<\n]*</code>").unwrap().replace_all(&prose, "");
    assert!(!prose.contains("EVIL") && !prose.contains("<img"), "{prose}");
    assert_eq!(all("(<details>)", &prose).len(), all("(</details>)", &prose).len());
}

#[test]
fn hostile_text_stays_inside_the_labels_of_a_graph() {
    let nodes = [
        (
            "dot",
            r##"^  n\d+ \[label="([^"\\&]|\\["\\]|&amp;)*", fillcolor="#\w+", color="#\w+"\]$"##,
        ),
        ("mermaid", r#"^  n\d+\["([\w ./-]|#\d+;)*"\]:::\w+$"#),
    ];
    for (format, node) in nodes {
        let (graph, node) = (hostile_report(format), Regex::new(node).unwrap());
        for line in graph.lines().filter(|line| line.contains("EVIL") || line.contains("img")) {
            assert!(node.is_match(line), "{line}");
        }
    }
}

#[test]
fn no_report_shows_a_secret() {
    let sandbox = Sandbox::new();
    sandbox.home.write("config.yaml", "model:\n  api_key: hunter2-old\n");
    sandbox.manifest("env.SERVICE_KEY = 'hunter2-env'\nconfig.model.api_key = 'hunter2-new'");
    for format in ["markdown", "html", "dot", "mermaid"] {
        report(&sandbox, format).says("env.SERVICE").never_says("hunter2");
    }
}

#[test]
fn a_thousand_changes_fit_in_a_comment_and_bury_no_conflict() {
    let sandbox = Sandbox::new();
    for name in (0..1_000).map(|number| format!("a-skill-with-a-rather-long-name-{number:03}")) {
        sandbox.project.skill(&format!("all/{name}"), &name);
    }
    sandbox.project.skill("all/zoo", "zoo");
    sandbox.home.write("skills/zoo/SKILL.md", skill_text("zoo") + "Mine.\n");
    sandbox.manifest("collections.all.source = './all'");

    let markdown = report(&sandbox, "markdown").says("! skill.zoo").says("left out for length");
    assert!(markdown.stdout.len() < 65_536);
    assert!(prose(&markdown.stdout).contains("1000 to create, 1 conflict"));

    let page = report(&sandbox, "html").stdout;
    assert_eq!(all(r#"id="change-(\d+)""#, &page).len(), 1_001);
    assert!(page.find("skill.zoo") < page.find("id=\"changes\""));
}

#[test]
fn the_pages_graph_gathers_crowds_and_runs_no_arrow_behind_a_box() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(6);
    let task = |key: String, parent: &[usize]| {
        let parents: BTreeSet<_> = parent.iter().map(|number| format!("t{number}")).collect();
        format!(
            "boards.default.tasks.{key} = {{ title = 'A task', parents = {:?} }}\n",
            Vec::from_iter(parents)
        )
    };
    let mut manifest = task("t0".into(), &[]);
    for number in 1..30 {
        manifest += &task(format!("t{number}"), &[(); 3].map(|()| random.usize(..number)));
    }
    manifest.extend((0..20).map(|number| task(format!("crowd{number}"), &[7])));
    let page = report(sandbox.manifest(&manifest), "html").stdout;
    assert!(page.contains("crowd0 · todo and 19 more"));

    let numbers =
        |text| all(r"(\d+)", text).iter().map(|it| it.parse().unwrap()).collect::<Vec<u32>>();
    let corners = all(r"translate\((.*)\)", &page).into_iter().map(numbers);
    let corners: Vec<_> = corners.collect();
    assert_eq!(corners.len(), 31);
    for path in all(r#"class="arrow" .* d="([^"]*)""#, &page) {
        let (mut x, mut y) = (0, 0);
        for step in all(r"([MHC][\d ]+)", path) {
            match numbers(step)[..] {
                [end] => {
                    let is_crossed = |at: &Vec<_>| {
                        (x..end).contains(&at[0]) && (at[1]..=at[1] + 26).contains(&y)
                    };
                    assert!(!corners.iter().any(is_crossed), "{path}");
                    x = end;
                }
                [.., to_x, to_y] => (x, y) = (to_x, to_y),
                [] => panic!("{path}"),
            }
        }
    }
}
