//! Delimited text, such as CSV, to columns.
//!
//! The text is first cut into rows, so that the caller can look at a few and find the table among
//! its titles and notes. One parallel pass over the table's rows then gives every column.

mod cells;
mod columns;
pub mod numbers;

pub use cells::{Cells, Rows};
pub use columns::{Block, MAX_WORDS, TextColumn, Wanted, read_columns};
