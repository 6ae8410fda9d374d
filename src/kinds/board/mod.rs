//! `[boards]`: kanban boards and their task graphs. A board's details are an entry of its
//! `board.json`. Its tasks are rows of a live database, and are written in one transaction.

mod declare;
mod details;
mod forecast;
mod graphs;
mod import;
mod kind;
pub mod live;
mod one_off;
mod read_tasks;
mod tasks;

pub use declare::check_slug;
pub use forecast::{BoardForecast, forecasts};
pub use kind::{BOARD, DeclaredBoard, DeclaredTask, TASK, task_address};
pub use one_off::OneOff;
pub use tasks::Tasks;
