//! Opening a board's database without disturbing a Hermes that has it open.
//!
//! Hermes 0.15 to 0.19 drops its own POSIX locks on the file after each commit. A connection that
//! checkpoints as it closes then believes that it is the last, and deletes the write-ahead log
//! under Hermes. So none of ours does.

use std::fs::{self, OpenOptions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::base::error::{Error, ErrorKind, IoContext, Result, if_present};
use crate::fs::Lock;

const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
/// Hermes waits as long for the init lock, and then goes on without it.
const INIT_LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// Runs `query` on one state of the database, or gives `None` if there is no database.
///
/// Even a read-only connection creates `-wal` and `-shm` and writes to the latter, so the first
/// attempt opens the file in a mode that does neither. That mode takes no locks, so if the files
/// changed meanwhile, the query runs again on an ordinary connection.
pub fn read<T>(
    database: &Path,
    query: fn(&Connection) -> rusqlite::Result<T>,
) -> Result<Option<T>> {
    // SQLite keeps its other files beside a link's target.
    let Some(file) = if_present(fs::canonicalize(database)).cannot("read", database)? else {
        return Ok(None);
    };
    let attempt = |options: &str, setup: &str| {
        let db = open(&file, options, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        db.execute_batch(setup)?;
        query(&*db.unchecked_transaction()?)
    };
    let before = Stamp::of(&file)?;
    let unlocked = match before {
        Stamp { journal: Some(_), .. } => None,
        Stamp { log: None, .. } => Some(attempt("immutable=1", "")),
        // An exclusive connection indexes the log in memory, and this VFS takes no locks.
        Stamp { shared_memory: None, .. } => {
            Some(attempt("vfs=unix-none", "PRAGMA locking_mode = EXCLUSIVE"))
        }
        _ => None,
    };
    let result = match unlocked {
        Some(result) if Stamp::of(&file)? == before => result,
        _ => attempt("readonly_shm=1", "").or_else(|_| attempt("", "")),
    };
    result.map(Some).map_err(|cause| explain(cause, "read", database))
}

/// The size and time of a database's files. If two stamps are equal, nobody wrote in between.
#[derive(PartialEq)]
struct Stamp {
    database: Option<(u64, SystemTime)>,
    journal: Option<(u64, SystemTime)>,
    log: Option<(u64, SystemTime)>,
    shared_memory: Option<(u64, SystemTime)>,
}

impl Stamp {
    fn of(database: &Path) -> Result<Self> {
        let stamp = |suffix| {
            let path = beside(database, suffix);
            let status = fs::metadata(&path).and_then(|file| Ok((file.len(), file.modified()?)));
            if_present(status).cannot("read", &path)
        };
        Ok(Self {
            database: stamp("")?,
            journal: stamp("-journal")?,
            log: stamp("-wal")?,
            shared_memory: stamp("-shm")?,
        })
    }
}

pub fn open_to_write(database: &Path) -> Result<Connection> {
    let file = std::path::absolute(database).cannot("write", database)?;
    open(&file, "", OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)
        .and_then(|db| db.execute_batch("PRAGMA synchronous = FULL").map(|()| db))
        .map_err(|cause| explain(cause, "write", database))
}

fn open(file: &Path, options: &str, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let path: String = file.as_os_str().as_bytes().iter().map(|b| format!("%{b:02X}")).collect();
    let flags = flags | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let db = Connection::open_with_flags(format!("file:{path}?{options}"), flags)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    Ok(db)
}

/// Takes the lock under which Hermes creates and migrates the schema.
///
/// `None` if the lock cannot be had in time. Hermes then goes on without it, and so do we:
/// SQLite's own lock still guards the write, and fails with a `Busy` error if it stays held.
pub fn init_lock(database: &Path) -> Result<Option<Lock>> {
    let path = beside(database, ".init.lock");
    let is_new = !path.exists();
    let lock = OpenOptions::new().append(true).create(true).open(&path).cannot("open", &path)?;
    if is_new && let Ok(model) = fs::metadata(database) {
        // Hermes must be able to open it. Only root can give a file away, and only root needs to.
        let _ = fchown(&lock, Some(model.uid()), Some(model.gid()));
        let _ = lock.set_permissions(model.permissions());
    }
    Ok(Lock::take_open(lock, &path, INIT_LOCK_TIMEOUT, |_| {}).ok())
}

fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

pub const RESTORE: &str =
    "stop Hermes, then restore the board from a backup or salvage it with `sqlite3 FILE .recover`";

pub fn explain(cause: rusqlite::Error, verb: &str, database: &Path) -> Error {
    let remedy = match cause.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => RESTORE,
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            "another program is holding the board; run again when it has finished"
        }
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => {
            "check the owner and mode of the file and its directory, or run as its owner"
        }
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            "check that the disk works and has free space, and run again"
        }
        _ => "run `hermes kanban init` to bring the board's tables up to date",
    };
    let kind = match cause.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => ErrorKind::Damaged,
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => ErrorKind::Busy,
        Some(
            ErrorCode::CannotOpen
            | ErrorCode::ReadOnly
            | ErrorCode::PermissionDenied
            | ErrorCode::DiskFull
            | ErrorCode::SystemIoFailure,
        ) => ErrorKind::Io,
        _ => ErrorKind::Invalid,
    };
    Error::new(format!("cannot {verb} the board {}: {cause}", database.display()))
        .of_kind(kind)
        .help(remedy)
}
