//! One contract that every kind of address keeps. `cases` is the table, with one test a case,
//! `steps` is the contract, and `case` says what a row of the table holds.

mod case;
mod cases;
mod steps;
