//! The dependency graph in the languages of Graphviz and Mermaid. An arrow means "comes before".

use std::collections::BTreeMap;

use super::view::PlanView;
use crate::base::text::one_line;
use crate::model::Action;

pub fn dot(plan: &PlanView) -> String {
    let mut out = String::from(
        "digraph plan {\n  rankdir=LR\n  \
         node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11]\n  \
         edge [color=\"#8c959f\", arrowsize=0.7]\n",
    );
    for (index, (address, action)) in plan.graph.nodes.iter().enumerate() {
        // Graphviz reads HTML entities in plain labels too.
        let label = label(address, *action).replace('&', "&amp;");
        let label = label.replace('\\', "\\\\").replace('"', "\\\"");
        let (fill, line) = colours(*action);
        out += &format!("  n{index} [label=\"{label}\", fillcolor=\"{fill}\", color=\"{line}\"]\n");
    }
    for (first, second) in &plan.graph.edges {
        out += &format!("  n{first} -> n{second}\n");
    }
    out + "}\n"
}

pub fn mermaid(plan: &PlanView) -> String {
    let mut out = String::from("flowchart LR\n");
    let mut classes = BTreeMap::new();
    for (index, (address, action)) in plan.graph.nodes.iter().enumerate() {
        let label = mermaid_text(&label(address, *action));
        out += &format!("  n{index}[\"{label}\"]:::{}\n", action.name());
        classes.insert(action.name(), colours(*action));
    }
    for (first, second) in &plan.graph.edges {
        out += &format!("  n{first} --> n{second}\n");
    }
    for (class, (fill, line)) in classes {
        out += &format!("  classDef {class} fill:{fill},stroke:{line},color:#1f2328\n");
    }
    out
}

/// The action is a word here, because Mermaid takes a leading `+` or `-` for a Markdown list.
fn label(address: &str, action: Action) -> String {
    match action {
        Action::None => one_line(address),
        _ => format!("{} {}", action.name(), one_line(address)),
    }
}

/// Mermaid reads HTML, Markdown and directives inside a label, so punctuation goes by number.
fn mermaid_text(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " ./-".contains(c);
    text.chars().map(|c| if is_plain(c) { c.into() } else { format!("#{};", c as u32) }).collect()
}

/// Fill and outline.
fn colours(action: Action) -> (&'static str, &'static str) {
    match action {
        Action::Create => ("#dafbe1", "#1a7f37"),
        Action::Update => ("#fff8c5", "#9a6700"),
        Action::Delete => ("#ffebe9", "#cf222e"),
        Action::Conflict | Action::Unmanaged => ("#fbefff", "#8250df"),
        Action::Claim | Action::Forget | Action::Keep => ("#ddf4ff", "#0969da"),
        Action::None => ("#ffffff", "#8c959f"),
    }
}
