//! The tasks of a run that `hermesctl run` starts, and that no plan owns.

use super::graphs::Graph;
use super::kind::DeclaredTask;
use super::read_tasks::{Shared, read_tasks};
use crate::base::error::Result;
use crate::hermes::kanban::{self, Parameters};
use crate::syntax::template::Names;
use crate::syntax::{Node, Reader};

pub struct OneOff<'a> {
    pub graph: &'a str,
    pub label: &'a str,
    pub parameters: &'a Parameters,
    /// The board's `default_workdir`.
    pub workdir: Option<&'a str>,
}

impl OneOff<'_> {
    /// Parents come first. `graphs` is the manifest's section.
    pub fn tasks(
        &self,
        graphs: Option<&Node>,
        mut names: Names,
        reader: Reader,
    ) -> Result<Vec<DeclaredTask>> {
        let graph = Graph::named(self.graph, graphs, &reader)?;
        graph.bind(
            self.parameters.iter().map(|(name, value)| (name.as_str(), value.as_str().into())),
            &mut names,
        )?;
        let key_on_board = &|key: &str| {
            kanban::idempotency_key(&kanban::one_off_key(self.graph, key), Some(self.label))
        };
        let tables = graph.expand(None, &names, &reader);
        let tasks = read_tasks(&tables, Shared { key_on_board, workdir: self.workdir }, &reader);
        reader.finish()?;
        Ok(tasks.into_iter().map(|(_, task)| task).collect())
    }
}
