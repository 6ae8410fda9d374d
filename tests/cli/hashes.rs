//! The hash vectors, which the unit tests hold our code to, against Hermes's own functions.

use serde_json::Value;

use crate::support::{Sandbox, checkout};

#[test]
fn hermes_still_gives_the_hashes_of_the_vectors() {
    let sandbox = Sandbox::new();
    let Some(hermes) = sandbox.hermes() else { return };
    let vectors = checkout().read("tests/fixtures/hash-vectors.jsonl");
    sandbox.project.write("vectors.jsonl", &vectors);

    let computed = hermes.python(
        r#"
        import base64, pathlib
        from tools import skills_guard, skills_sync
        skills_hub = Joined("tools.skills_hub")
        vectors = [json.loads(line) for line in open("vectors.jsonl")]
        for vector in vectors:
            root, files = pathlib.Path(vector["name"]), {}
            root.mkdir()
            for name, entry in vector["files"].items():
                path = root / name
                path.parent.mkdir(parents=True, exist_ok=True)
                if isinstance(entry, str):
                    files[name] = entry.encode()
                elif "base64" in entry:
                    files[name] = base64.b64decode(entry["base64"])
                elif "symlink" in entry:
                    path.symlink_to(entry["symlink"])
                else:
                    path.mkdir()
                if name in files:
                    path.write_bytes(files[name])
            vector["on_disk"] = skills_guard.content_hash(root)
            vector["bundled"] = skills_sync._dir_hash(root)
            if vector["fetched"]:
                bundle = skills_hub.SkillBundle("demo", files, "url", "demo", "community")
                vector["fetched"] = skills_hub.bundle_content_hash(bundle)
        report(vectors)
        "#,
    );

    let recorded: Value = vectors.lines().map(|line| line.parse::<Value>().unwrap()).collect();
    if !hermes.is_later() {
        return assert_eq!(computed, recorded);
    }
    // Later versions hash a directory in the order of its download, and leave out caches.
    for (theirs, ours) in computed.as_array().unwrap().iter().zip(recorded.as_array().unwrap()) {
        assert_eq!(theirs["fetched"], ours["fetched"]);
        assert!([&ours["on_disk"], &ours["fetched"]].contains(&&theirs["on_disk"]), "{theirs}");
        let has_cache = ours["files"].to_string().contains("__pycache__");
        assert!(has_cache || theirs["bundled"] == ours["bundled"], "{theirs}");
    }
}
