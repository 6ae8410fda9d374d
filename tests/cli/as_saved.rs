//! Each file that people write, as editors really save it and as accidents leave it.

use crate::support::Sandbox;

const FILES: [(&str, &str); 5] = [
    (
        "project/hermes.toml",
        "version = 2\ninclude = ['team.yaml']\nsoul = { template = 'soul.j2' }\n\
         memories.user = 'user.md'\nvars.city = 'Oslo'\n\
         [labels.work.config]\ngreeting = \"\"\"\nHello from\n{{ city }}\"\"\"\n\
         [graphs.ship]\nparams = ['tag']\ntasks.a = { title = '{{ tag }} {{ item }}', for_each = [1, 2] }\n\
         [enforce]\ndeny = ['skill.bad']\n",
    ),
    (
        "project/team.yaml",
        "version: 2\nconfig:\n  place: '{{ city }}'\nskills:\npairing:\n  telegram: ['1']\n",
    ),
    ("project/soul.j2", "{% if 'work' in labels %}\nOn {{ host }}\n{% endif %}\nin {{ city }}.\n"),
    ("project/user.md", "Likes tea.\n§\nTwo\nlines.\n"),
    ("user/.hermes/hermesctl.toml", "labels = ['Work']\n[vars]\ncity = 'Bergen'\n"),
];

fn saved(save: fn(&str) -> String) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in FILES {
        sandbox.root.write(path, save(text));
    }
    sandbox
}

const EDITORS: [fn(&str) -> String; 3] = [
    |text| format!("\u{feff}{text}"),
    |text| text.replace('\n', "\r\n"),
    |text| text.trim_end().to_owned(),
];

#[test]
fn a_byte_order_mark_crlf_or_no_last_newline_changes_nothing() {
    let home = |sandbox: &Sandbox| {
        sandbox.apply();
        let files = ["config.yaml", "SOUL.md", "memories/USER.md"];
        files.map(|file| sandbox.home.read(file).trim_end().to_owned())
    };
    let clean = saved(str::to_owned);
    let expected = home(&clean);
    assert!(
        expected.iter().zip(["Bergen", "On sandbox", "tea"]).all(|(it, word)| it.contains(word))
    );
    let status = clean.run("status --format json").code(0).stdout;
    clean.project.write("host.json", &status);
    let table = clean.run("status host.json").code(0).stdout;
    for save in EDITORS {
        assert_eq!(home(&saved(save)), expected);
        clean.project.write("host.json", save(&status));
        assert_eq!(clean.run("status host.json").code(0).stdout, table);
    }
}

#[test]
fn an_edit_is_adopted_into_a_template_that_keeps_its_line_ends() {
    let sandbox = saved(EDITORS[1]);
    sandbox.project.append("soul.j2", "\r\nBe brief.\r\n");
    sandbox.apply();
    sandbox.home.append("SOUL.md", "Be kind.\n");
    sandbox.run("adopt soul").code(0);
    assert!(
        sandbox.project.read("soul.j2").ends_with("{{ city }}.\r\n\r\nBe brief.\r\nBe kind.\r\n")
    );
    sandbox.assert_no_drift();
}

fn damaged(text: &str, random: &mut fastrand::Rng) -> Vec<u8> {
    const PIECES: [&str; 14] =
        ["{{", "}}", "{%", "%}", "[", "]", "\"", "'", "\n", "\0", "é", "-1", "1e999", "null"];
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=bytes.len());
        let end = bytes.len().min(start + random.usize(..6));
        let piece = match random.u8(..4) {
            0 => Vec::new(),
            1 => vec![random.u8(..)],
            _ => PIECES[random.usize(..PIECES.len())].into(),
        };
        bytes.splice(start..end, piece);
    }
    bytes
}

/// `HERMESCTL_TEST_SEEDS` makes it a fuzzer.
#[test]
fn a_damaged_file_is_read_or_refused_with_a_remedy_and_never_panics() {
    let sandbox = saved(str::to_owned);
    let status = sandbox.run("status --format json").stdout;
    let seeds = std::env::var("HERMESCTL_TEST_SEEDS").map_or(20, |count| count.parse().unwrap());
    let mut refused = 0;
    for (path, text) in FILES.into_iter().chain([("project/host.json", status.as_str())]) {
        let command = if path.ends_with(".json") { "status host.json" } else { "plan" };
        for seed in 0..seeds {
            sandbox.root.write(path, damaged(text, &mut fastrand::Rng::with_seed(seed)));
            let outcome = sandbox.run(&format!("{command} --format json"));
            if outcome.status != Some(0) {
                let outcome = outcome.code(1);
                assert!(outcome.json()["error"]["help"].is_string(), "{path}, {seed}: {outcome}");
                refused += 1;
            }
        }
        sandbox.root.write(path, text);
    }
    assert!(refused > seeds);
}
