//! `[boards]`: kanban boards and their task graphs. A board's details are an entry of its
//! `board.json`. Its tasks are rows of a live database, and are written in one transaction.

mod declare;
mod details;
mod forecast;
mod import;
mod kind;
mod live;
mod tasks;

pub use forecast::{BoardForecast, forecasts};
pub use kind::DeclaredBoard;
pub use tasks::Tasks;
