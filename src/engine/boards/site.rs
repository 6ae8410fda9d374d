//! One board of the home, and what it takes to read and change it.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::engine::workspace::Workspace;
use crate::hermes::json;
use crate::hermes::kanban::{Board, BoardPaths, Dispatcher, Parameters};
use crate::kinds::board::{self, DeclaredBoard, DeclaredTask, OneOff, live};
use crate::manifest::Manifest;
use crate::model::Address;
use crate::resource::{FileCache, Layout};
use crate::secret::Known;
use crate::syntax::Reader;

/// The board as it was when this was read.
pub struct Site {
    pub slug: String,
    pub database: PathBuf,
    metadata: PathBuf,
    pub board: Board,
    pub dispatcher: Dispatcher,
    pub secrets: Known,
}

impl Site {
    pub fn read(workspace: &Workspace, slug: &str) -> Result<Self> {
        let slug = slug.trim().to_lowercase();
        board::check_slug(&slug)?;
        let layout = &Layout::new(&workspace.root()?, &Default::default(), &workspace.environment);
        let files = &FileCache::default();
        let BoardPaths { database, metadata } = live::paths(&slug, layout, files);
        Ok(Self {
            secrets: files.secrets_in_home(&layout.root)?,
            board: Board::read(&database)?,
            dispatcher: live::dispatcher(std::slice::from_ref(&slug), layout, files)?,
            slug,
            database,
            metadata,
        })
    }

    pub fn exists(&self) -> bool {
        self.database.exists() || self.metadata.exists()
    }

    /// The tasks that a run of the manifest's `graph` has on this board, parents first.
    pub fn tasks_of_run(
        &self,
        workspace: &Workspace,
        manifest: &Manifest,
        graph: &str,
        label: &str,
        parameters: &Parameters,
    ) -> Result<Vec<DeclaredTask>> {
        let mut details = json::read_object(&self.metadata)?;
        if let Some(declaration) =
            manifest.declared.resources.get(&Address::top_level(board::BOARD, &self.slug))
            && let Some(DeclaredBoard(declared)) = declaration.resource.get()
        {
            details.extend(declared.clone());
        }
        let workdir = details.get("default_workdir").and_then(|path| path.as_str());
        let reader = Reader::new(&workspace.environment, manifest.dir());
        OneOff { graph, label, parameters, workdir }.tasks(
            manifest.table.as_ref().and_then(|table| table.get(crate::kinds::GRAPHS)),
            manifest.names.clone(),
            reader,
        )
    }
}
