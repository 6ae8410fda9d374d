//! The layering of `src/`, checked by reading its source. Code under `#[cfg(test)]` is left out.
//!
//! The checker follows names, not types, so it does not see a dependency that consists only of
//! method calls on a value whose type the file never names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;
use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, ImplItem, Item, UseTree};

/// The folders of `src/`, from the top down. Each may import only those after it.
const LAYERS: &[&str] = &[
    "cli", "engine", "report", "apply", "survey", "plan", "resolve", "repo", "state", "manifest",
    "kinds", "resource", "syntax", "source", "scan", "hermes", "model", "secret", "tree", "yaml",
    "fs", "base",
];

/// What else `src/` holds: the library's root, and the programs that only call it.
const ENTRY_POINTS: &[&str] = &["lib.rs", "bin"];

/// The folders that treat every kind of resource alike.
const GENERIC_FOLDERS: &[&str] = &["plan", "apply", "survey", "resolve", "state", "manifest"];

const TERMINAL_AND_ENVIRONMENT: &[&str] =
    &["std::env", "print", "println", "eprint", "eprintln", "anstream", "clap"];
const FILE_SYSTEM: &[&str] = &["std::fs", "crate::fs"];

/// How many imports are followed for one name. Glob imports can lead in a circle.
const MAX_HOPS: usize = 8;

#[test]
fn folders_import_only_downwards() {
    assert_none(hermesctl().layering_faults());
}

#[test]
fn no_files_import_one_another_in_a_circle() {
    assert_none(hermesctl().circles());
}

#[test]
fn the_engine_and_the_reports_touch_no_terminal_and_no_environment() {
    assert_none(hermesctl().side_effects());
}

#[test]
fn the_generic_stages_name_no_single_kind() {
    assert_none(hermesctl().named_kinds());
}

fn hermesctl() -> Crate {
    Crate::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"))
}

#[track_caller]
fn assert_none(faults: BTreeSet<String>) {
    assert!(faults.is_empty(), "\n{}\n", Vec::from_iter(faults).join("\n"));
}

/// A path, split at each `::`. An absolute one starts with `crate` or with another crate's name.
type Segments = Vec<String>;

/// The names in one module.
#[derive(Default)]
struct Module {
    /// From `src/`.
    file: String,
    /// The items that it defines, other than modules.
    items: BTreeSet<String>,
    /// The path behind each name that a `use` brings in.
    imports: BTreeMap<String, Segments>,
    /// The path of each glob import, with its final `*`.
    globs: Vec<Segments>,
    mentions: Vec<Mention>,
}

/// A path, as it is written in a module.
struct Mention {
    path: Segments,
    /// In a `pub use`, which passes an item on without using it.
    is_reexport: bool,
}

struct Crate {
    src: PathBuf,
    /// By absolute path.
    modules: BTreeMap<Segments, Module>,
}

/// A mention, with the file that it is in and its path made absolute.
struct Reference<'a> {
    file: &'a str,
    path: Segments,
    is_reexport: bool,
}

impl Reference<'_> {
    fn folder(&self) -> &str {
        self.file.split('/').next().unwrap()
    }

    fn is_within(&self, prefix: &str) -> bool {
        format!("{}::", self.path.join("::")).starts_with(&format!("{prefix}::"))
    }

    fn describe(&self) -> String {
        format!("{} names {}", self.file, self.path.join("::"))
    }
}

// The rules.
impl Crate {
    fn layering_faults(&self) -> BTreeSet<String> {
        let level = |folder: &str| LAYERS.iter().position(|layer| *layer == folder);
        let mut faults = BTreeSet::new();
        for entry in fs::read_dir(&self.src).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            if level(&name).is_none() && !ENTRY_POINTS.contains(&&*name) && !name.starts_with('.') {
                faults.insert(format!("{name} is not a folder in the table of layers"));
            }
        }
        for reference in self.references() {
            if let [root, folder, ..] = &reference.path[..]
                && root == "crate"
                && let (Some(from), Some(to)) = (level(reference.folder()), level(folder))
                && to < from
            {
                faults.insert(format!("{}, which is above it", reference.describe()));
            }
        }
        faults
    }

    /// Each group of files that all reach one another, with the imports that tie it together.
    fn circles(&self) -> BTreeSet<String> {
        let mut imports = BTreeMap::new();
        for reference in self.references() {
            if !reference.is_reexport
                && let Some(target) = self.defining_file(&reference.path, MAX_HOPS)
                && target != reference.file
            {
                imports.entry((reference.file, target)).or_insert(reference.path);
            }
        }
        let mut graph = DiGraph::new();
        let mut nodes = BTreeMap::new();
        for &(from, to) in imports.keys() {
            let [from, to] =
                [from, to].map(|file| *nodes.entry(file).or_insert_with(|| graph.add_node(file)));
            graph.add_edge(from, to, ());
        }
        let mut circles = BTreeSet::new();
        for group in tarjan_scc(&graph) {
            if group.len() == 1 {
                continue;
            }
            let files: BTreeSet<_> = group.iter().map(|node| graph[*node]).collect();
            let mut text = format!("a circle of {} files:", files.len());
            for ((from, to), path) in &imports {
                if files.contains(from) && files.contains(to) {
                    text += &format!("\n  {from} -> {to} ({})", path.last().unwrap());
                }
            }
            circles.insert(text);
        }
        circles
    }

    fn side_effects(&self) -> BTreeSet<String> {
        let mut faults = BTreeSet::new();
        for reference in self.references() {
            let forbidden = match reference.folder() {
                "engine" => TERMINAL_AND_ENVIRONMENT.to_vec(),
                "report" => [TERMINAL_AND_ENVIRONMENT, FILE_SYSTEM].concat(),
                _ => continue,
            };
            if forbidden.iter().any(|prefix| reference.is_within(prefix)) {
                faults.insert(reference.describe());
            }
        }
        faults
    }

    fn named_kinds(&self) -> BTreeSet<String> {
        let mut faults = BTreeSet::new();
        for reference in self.references() {
            if GENERIC_FOLDERS.contains(&reference.folder())
                && reference.is_within("crate::kinds")
                && reference.path.len() > 3
                && self.modules.contains_key(&reference.path[..3])
            {
                faults.insert(reference.describe());
            }
        }
        faults
    }
}

// Finding what a path means.
impl Crate {
    fn references(&self) -> Vec<Reference<'_>> {
        let mut references = Vec::new();
        for (name, module) in &self.modules {
            for mention in &module.mentions {
                let path = self.absolute(name, &mention.path, MAX_HOPS);
                references.push(Reference {
                    file: &module.file,
                    path,
                    is_reexport: mention.is_reexport,
                });
            }
        }
        references
    }

    /// Makes a path absolute: in `crate::a::b`, `super::C` is `crate::a::C`. A path that starts
    /// with no name of the module's, such as `std::fs` or `Vec`, stays as it is.
    fn absolute(&self, module_name: &[String], path: &[String], hops: usize) -> Segments {
        let (Some(module), [first, rest @ ..]) = (self.modules.get(module_name), path) else {
            return path.to_vec();
        };
        if first == "self" {
            return [module_name, rest].concat();
        }
        if first == "super" {
            let levels = path.iter().take_while(|segment| *segment == "super").count();
            return [&module_name[..module_name.len() - levels], &path[levels..]].concat();
        }
        let is_child = self.modules.contains_key(&[module_name, &path[..1]].concat());
        if module.items.contains(first) || (is_child && !rest.is_empty()) {
            return [module_name, path].concat();
        }
        if hops == 0 {
            return path.to_vec();
        }
        if let Some(import) = module.imports.get(first) {
            // `use glob::glob` does not refer to itself.
            if import[0] == *first && !is_child {
                return [import, rest].concat();
            }
            return [&self.absolute(module_name, import, hops - 1), rest].concat();
        }
        for glob in &module.globs {
            // The glob's own path is not looked for in globs, or each would multiply the others.
            let mut source = self.absolute(module_name, glob, 0);
            source.pop();
            if self.modules.contains_key(&source) {
                let found = self.absolute(&source, path, hops - 1);
                if found != path {
                    return found;
                }
            }
        }
        path.to_vec()
    }

    /// The file that defines the item at an absolute path, past any re-exports. There is none for
    /// a module, nor for an item of another crate.
    fn defining_file(&self, path: &[String], hops: usize) -> Option<&str> {
        // The last segment is not taken for a module, as in `scan::scan` it is a function too.
        let length = (1..path.len()).rfind(|&length| self.modules.contains_key(&path[..length]))?;
        let (module_name, item) = path.split_at(length);
        let module = &self.modules[module_name];
        if module.items.contains(&item[0]) {
            return Some(&module.file);
        }
        let origin = self.absolute(module_name, item, hops);
        if origin != item && hops > 0 {
            return self.defining_file(&origin, hops - 1);
        }
        if item[0] == "*" || self.modules.contains_key(path) {
            return None;
        }
        // A macro defines it.
        Some(&module.file)
    }
}

// Reading the source.
impl Crate {
    fn read(src: &Path) -> Self {
        let mut this = Self { src: src.to_owned(), modules: BTreeMap::new() };
        this.read_file(vec!["crate".to_owned()], "lib.rs");
        this
    }

    fn read_file(&mut self, name: Segments, file: &str) {
        let text = fs::read_to_string(self.src.join(file)).unwrap();
        let syntax = syn::parse_file(&text).unwrap_or_else(|error| panic!("{file}: {error}"));
        self.read_module(name, file, &syntax.items);
    }

    fn read_module(&mut self, name: Segments, file: &str, items: &[Item]) {
        let mut module = Module { file: file.to_owned(), ..Module::default() };
        for item in items {
            let (attributes, item_name) = attributes_and_name(item);
            if is_for_tests(attributes) {
                continue;
            }
            let Item::Mod(child) = item else {
                module.items.extend(item_name.map(ToString::to_string));
                module.visit_item(item);
                continue;
            };
            let mut child_name = name.clone();
            child_name.push(child.ident.to_string());
            let stem = child_name[1..].join("/");
            if let Some((_, items)) = &child.content {
                self.read_module(child_name, file, items);
            } else if self.src.join(format!("{stem}.rs")).exists() {
                self.read_file(child_name, &format!("{stem}.rs"));
            } else {
                self.read_file(child_name, &format!("{stem}/mod.rs"));
            }
        }
        self.modules.insert(name, module);
    }
}

fn attributes_and_name(item: &Item) -> (&[Attribute], Option<&syn::Ident>) {
    match item {
        Item::Const(item) => (&item.attrs, Some(&item.ident)),
        Item::Enum(item) => (&item.attrs, Some(&item.ident)),
        Item::Fn(item) => (&item.attrs, Some(&item.sig.ident)),
        Item::Impl(item) => (&item.attrs, None),
        Item::Macro(item) => (&item.attrs, item.ident.as_ref()),
        Item::Mod(item) => (&item.attrs, None),
        Item::Static(item) => (&item.attrs, Some(&item.ident)),
        Item::Struct(item) => (&item.attrs, Some(&item.ident)),
        Item::Trait(item) => (&item.attrs, Some(&item.ident)),
        Item::Type(item) => (&item.attrs, Some(&item.ident)),
        Item::Use(item) => (&item.attrs, None),
        _ => (&[], None),
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| match &attribute.meta {
        syn::Meta::List(list) => list.path.is_ident("cfg") && list.tokens.to_string() == "test",
        _ => false,
    })
}

impl Module {
    fn mention(&mut self, path: Segments) {
        self.mentions.push(Mention { path, is_reexport: false });
    }

    /// Records the names that a `use` brings in, and returns their paths.
    fn read_use(&mut self, mut path: Segments, tree: &UseTree) -> Vec<Segments> {
        let (name, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.read_use(path, &step.tree);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .flat_map(|tree| self.read_use(path.clone(), tree))
                    .collect();
            }
            UseTree::Glob(_) => {
                path.push("*".to_owned());
                self.globs.push(path.clone());
                return vec![path];
            }
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
        };
        if name != "self" {
            path.push(name.to_string());
        }
        self.imports.insert(alias.unwrap_or_else(|| path.last().unwrap().clone()), path.clone());
        vec![path]
    }

    /// Finds the paths in the arguments of a macro or an attribute, which `syn` does not parse.
    fn read_tokens(&mut self, tokens: &TokenStream) {
        let mut path = Segments::new();
        // The punctuation since the last token of another sort.
        let mut punctuation = String::new();
        for token in tokens.clone() {
            if let TokenTree::Punct(mark) = &token {
                punctuation.push(mark.as_char());
                continue;
            }
            let continues_path = punctuation == "::" && matches!(token, TokenTree::Ident(_));
            if !continues_path && !path.is_empty() {
                self.mention(std::mem::take(&mut path));
            }
            match token {
                // After a dot comes a field or a method.
                TokenTree::Ident(name) if punctuation != "." => path.push(name.to_string()),
                TokenTree::Group(group) => self.read_tokens(&group.stream()),
                _ => {}
            }
            punctuation.clear();
        }
        if !path.is_empty() {
            self.mention(path);
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let is_reexport = !matches!(item.vis, syn::Visibility::Inherited);
        for path in self.read_use(Segments::new(), &item.tree) {
            self.mentions.push(Mention { path, is_reexport });
        }
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        if !matches!(item, ImplItem::Fn(method) if is_for_tests(&method.attrs)) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mention(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.read_tokens(&call.tokens);
    }

    fn visit_meta_list(&mut self, list: &syn::MetaList) {
        self.visit_path(&list.path);
        self.read_tokens(&list.tokens);
    }
}

/// Writes a made-up `src/` and returns what one rule says of it.
fn check(rule: fn(&Crate) -> BTreeSet<String>, files: &[(&str, &str)]) -> Vec<String> {
    let src = tempfile::tempdir().unwrap();
    for (file, text) in files {
        let path = src.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Vec::from_iter(rule(&Crate::read(src.path())))
}

#[test]
fn the_checker_follows_a_circle_through_reexports_globs_and_macros() {
    let files = [
        ("lib.rs", "mod plan; mod tree;"),
        (
            "plan/mod.rs",
            "mod a; mod b; mod c; mod d; pub use a::A as First; pub use b::b; pub use c::*;",
        ),
        ("plan/a.rs", "use super::b; pub struct A;"),
        ("plan/b.rs", "use crate::plan; pub fn b() { assert!(plan::c()); }"),
        ("plan/c.rs", "use super::*; pub fn c() -> Vec<First> {} #[cfg(test)] use super::d::D;"),
        ("plan/d.rs", "pub struct D(super::First);"),
        ("tree/mod.rs", "mod leaf; pub struct Tree(leaf::Leaf);"),
        ("tree/leaf.rs", "pub struct Leaf; impl super::Tree {}"),
    ];
    let parent_and_child = "a circle of 2 files:
  tree/leaf.rs -> tree/mod.rs (Tree)
  tree/mod.rs -> tree/leaf.rs (Leaf)";
    let siblings = "a circle of 3 files:
  plan/a.rs -> plan/b.rs (b)
  plan/b.rs -> plan/c.rs (c)
  plan/c.rs -> plan/a.rs (A)";
    assert_eq!(check(Crate::circles, &files), [parent_and_child, siblings]);
}

#[test]
fn the_checker_finds_a_breach_of_each_other_rule() {
    let files = [
        ("lib.rs", "mod engine; mod report; mod plan; mod kinds; mod loose;"),
        ("loose.rs", ""),
        ("extra/mod.rs", ""),
        ("engine/mod.rs", "use std::{env, fs}; pub fn run() { println!(); crate::plan::plan(); }"),
        ("report/mod.rs", "#[derive(clap::Args)] struct View(std::fs::File);"),
        (
            "plan/mod.rs",
            "use crate::kinds::{self, Kind}; pub fn plan(_: kinds::cron::Job, _: Kind::All) {}",
        ),
        ("kinds/mod.rs", "pub mod cron; pub enum Kind {}"),
        ("kinds/cron.rs", "pub struct Job; fn run() { super::super::engine::run() }"),
    ];
    assert_eq!(
        check(Crate::layering_faults, &files),
        [
            "extra is not a folder in the table of layers",
            "kinds/cron.rs names crate::engine::run, which is above it",
            "loose.rs is not a folder in the table of layers",
        ]
    );
    assert_eq!(
        check(Crate::side_effects, &files),
        [
            "engine/mod.rs names println",
            "engine/mod.rs names std::env",
            "report/mod.rs names clap::Args",
            "report/mod.rs names std::fs::File",
        ]
    );
    assert_eq!(check(Crate::named_kinds, &files), ["plan/mod.rs names crate::kinds::cron::Job"]);
}
