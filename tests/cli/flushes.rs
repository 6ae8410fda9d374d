//! A power cut cannot be staged, so these tests read the order of an apply's steps.

use std::path::{Path, PathBuf};

use crate::support::Sandbox;

/// Each step's verb and path.
struct Steps(Vec<(String, PathBuf)>);

impl Steps {
    fn of_apply(skills: usize) -> Self {
        let mut sandbox = Sandbox::new();
        for name in (0..skills).map(|number| format!("s{number}")) {
            let dir = format!("all/{name}");
            sandbox.project.skill(&dir, &name).write(&format!("{dir}/sub/a.md"), "a");
        }
        sandbox.manifest("collections.all = './all'\nconfig.display.skin = 'slate'");
        let stderr = sandbox.env("HERMESCTL_FAULT", "trace").apply().stderr;
        let steps = stderr.lines().filter_map(|line| line.strip_prefix("step:")?.split_once(':'));
        Self(steps.map(|(verb, path)| (verb.to_owned(), path.into())).collect())
    }

    #[track_caller]
    fn position(&self, verb: &str, ending: &str) -> usize {
        self.0.iter().position(|step| step.0 == verb && step.1.ends_with(ending)).unwrap()
    }

    fn flushes(&self, path: &Path, steps: std::ops::Range<usize>) -> bool {
        self.0[steps].iter().any(|step| step.0 == "flush" && step.1 == path)
    }

    /// The steps that make something in the staging directory.
    fn staged(&self) -> Vec<usize> {
        let is_staged = |(verb, path): &(String, PathBuf)| {
            matches!(&**verb, "create" | "write") && path.iter().any(|part| part == "staging")
        };
        (0..self.0.len()).filter(|at| is_staged(&self.0[*at])).collect()
    }
}

#[test]
fn content_is_flushed_before_the_intent_and_each_name_before_the_generation() {
    let steps = Steps::of_apply(2);
    let intent = steps.position("rename to", "intent.json");
    let generation = steps.position("rename to", "generations/1.json");
    let pack = steps.0.iter().position(|(_, path)| path.extension() == Some("pack".as_ref()));
    assert_eq!(steps.staged().len(), 10);
    for at in steps.staged().into_iter().chain([pack.unwrap()]) {
        assert!(steps.flushes(&steps.0[at].1, at..intent), "{:?}", steps.0[at]);
    }

    let placed = ["skills/s0", "skills/s1", "lock.json", "config.yaml"];
    let placed = placed.map(|name| steps.position("place", name));
    let ends = [(intent, placed[0]), (generation, steps.position("remove", "intent.json"))];
    for (at, end) in placed.map(|at| (at, generation)).into_iter().chain(ends) {
        assert!(steps.flushes(steps.0[at].1.parent().unwrap(), at..end), "{:?}", steps.0[at]);
    }
    for at in [intent, placed[2], placed[3], generation] {
        let draft = steps.0[..at].iter().rposition(|(verb, _)| verb == "write").unwrap();
        assert!(steps.flushes(&steps.0[draft].1, draft..at), "{:?}", steps.0[at]);
    }
}

#[test]
fn a_large_batch_is_flushed_after_its_last_write_and_before_the_intent() {
    // Many skills are also flushed once while they are being written.
    for (skills, flushes) in [(40, 1), (70, 2)] {
        let steps = Steps::of_apply(skills);
        let (staged, intent_draft) = (steps.staged(), steps.position("write", ".hermesctl/draft"));
        let flushes_from = |start: usize| {
            steps.0[start..intent_draft].iter().filter(|(verb, _)| verb == "flush").count()
        };
        assert!(flushes_from(*staged.last().unwrap()) > 0);
        if cfg!(target_os = "linux") {
            assert_eq!(flushes_from(staged[0]), flushes);
        }
    }
}
