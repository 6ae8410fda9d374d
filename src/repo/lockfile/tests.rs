use proptest::prelude::*;

use super::*;

const SAMPLE: &str = r#"version = 1

[[skill]]
name = "pdf"
source = "acme/skills/pdf"
ref = "v1"
patches = ["DIGEST"]
url = "https://github.com/acme/skills.git"
commit = "0123456789012345678901234567890123456789"

[[skill.tree]]
key = "pdf"
dir = "skills/pdf"
digest = "DIGEST"
upstream = "DIGEST"
verdict = "safe"
files = 2

[[collection]]
name = "all"
source = "acme/skills"
except = ["a*"]

[[collection.tree]]
key = "b"
digest = "DIGEST"
name = "bé"
files = 1
copies = ["x"]
"#;

const PIECES: &str = "(\\.\\./|/|\"|'''|\\\\|\\\\u0000|\r|\n|<<<<<<<|\\[\\[skill\\]\\]|\\[|\\]|=|-1|\
    99999999999999999999|é|\\PC){0,3}";

fn sample() -> String {
    SAMPLE.replace("DIGEST", &Digest::of_bytes(b"").to_string())
}

#[test]
fn a_lock_is_written_as_it_was_read() {
    let lock = Lockfile::parse(Path::new("hermes.lock"), &sample()).unwrap();
    assert_eq!(toml::to_string(&lock).unwrap(), sample());
}

#[test]
fn pins_are_found_by_name_in_whatever_order_the_file_has_them() {
    let sample = sample();
    let pdf = &sample[sample.find("[[skill]]").unwrap()..sample.find("[[collection]]").unwrap()];
    let names = ["zip", "pdf", "csv", "pdf", "pd"];
    let pins = names.map(|name| pdf.replace("\"pdf\"", &format!("\"{name}\""))).concat();
    let lock = Lockfile::parse(Path::new("hermes.lock"), &format!("version = 1\n{pins}")).unwrap();
    for (name, count) in [("csv", 1), ("pd", 1), ("pdf", 2), ("zip", 1), ("p", 0), ("zz", 0)] {
        let found = lock.namesakes(PackageKind::Skill, name);
        assert_eq!(Vec::from_iter(found.iter().map(|pin| &*pin.name)), vec![name; count]);
    }
    assert!(lock.namesakes(PackageKind::Plugin, "pdf").is_empty());
}

proptest! {
    #![proptest_config(crate::base::testing::seeded())]

    #[test]
    fn a_mangled_lock_is_refused_or_names_only_safe_paths(
        cuts in prop::collection::vec((any::<prop::sample::Index>(), 0..6_usize, PIECES), 1..3),
    ) {
        let mut text = sample();
        for (place, length, piece) in cuts {
            let start = text.floor_char_boundary(place.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + length), &piece);
        }
        let path = Path::new("hermes.lock");
        match Lockfile::parse(path, &text) {
            Ok(lock) => {
                for tree in lock.pins().flat_map(|(_, pin)| &pin.trees) {
                    let mut paths = [&tree.key, &tree.dir].into_iter().chain(&tree.copies);
                    let climbs = |it: &String| it.starts_with('/') || it.split('/').any(|it| it == "..");
                    prop_assert!(!paths.any(climbs), "{text}");
                }
                let written = toml::to_string(&lock).unwrap();
                prop_assert_eq!(Lockfile::parse(path, &written).unwrap(), lock);
            }
            Err(error) => {
                let mut shown = String::new();
                miette::GraphicalReportHandler::new().render_report(&mut shown, &error).unwrap();
                prop_assert!(shown.contains("hermes.lock"), "{shown}");
            }
        }
    }
}
