//! Reading chosen rows into columns of numbers and of text.

use ndarray::{ArrayViewMut2, Axis};
use rayon::prelude::*;

use super::cells::Rows;
use super::numbers::{is_code, read_number};
use crate::{Control, Result, ensure};

/// A thread takes this many rows at a time. Fewer share out better, and cost more to hand over.
const BLOCK_ROWS: usize = 16_384;
/// A column of numbers spells its gaps in a few ways. One with this many words is read as text.
pub const MAX_WORDS: usize = 16;

/// What to make of the cells at one position in the rows.
#[derive(Clone, Copy)]
pub enum Wanted {
    /// Skip them.
    Nothing,
    /// Read them into this row of the matrix of numbers.
    Numbers(usize),
    /// Copy them to this one of a block's columns of text.
    Text(usize),
}

/// Cells as Arrow stores them: cell `i` is `bytes[offsets[i]..offsets[i + 1]]`.
#[derive(Clone)]
pub struct TextColumn {
    /// Where each cell starts, and where the last ends.
    pub offsets: Vec<i32>,
    /// The cells, one after another.
    pub bytes: Vec<u8>,
}

/// What a run of rows held, besides its numbers.
pub struct Block {
    /// The columns of text.
    pub texts: Vec<TextColumn>,
    /// For each column of numbers, up to `MAX_WORDS` distinct cells that are no plain numbers.
    pub words: Vec<Vec<Vec<u8>>>,
    /// The first row that has something past the last of the wanted positions.
    pub too_long: Option<usize>,
    /// The first row that ends before it.
    pub too_short: Option<usize>,
}

/// Reads the rows at `positions`. `numbers` has one row for each column of numbers, and gets NaN
/// for every cell that is no plain number with the decimal `mark`.
pub fn read_columns<T: AsRef<[u8]> + Sync>(
    rows: &Rows<T>,
    positions: &[usize],
    wanted: &[Wanted],
    mark: u8,
    mut numbers: ArrayViewMut2<f64>,
    control: &Control,
) -> Result<Vec<Block>> {
    ensure!(positions.iter().all(|&row| row < rows.count()), "a row is past the end of the text");
    ensure!(numbers.ncols() == positions.len(), "the numbers must have one column for each row");
    let parts: Vec<_> = numbers.axis_chunks_iter_mut(Axis(1), BLOCK_ROWS).collect();
    (positions.par_chunks(BLOCK_ROWS).zip(parts))
        .map(|(positions, numbers)| {
            control.check()?;
            read_block(rows, positions, wanted, mark, numbers)
        })
        .collect()
}

fn read_block<T: AsRef<[u8]>>(
    rows: &Rows<T>,
    positions: &[usize],
    wanted: &[Wanted],
    mark: u8,
    mut numbers: ArrayViewMut2<f64>,
) -> Result<Block> {
    let n_texts = wanted.iter().filter(|each| matches!(each, Wanted::Text(_))).count();
    let mut block = Block {
        texts: vec![TextColumn { offsets: vec![0], bytes: Vec::new() }; n_texts],
        words: vec![Vec::new(); numbers.nrows()],
        too_long: None,
        too_short: None,
    };
    for (index, &row) in positions.iter().enumerate() {
        let mut cells = rows.cells(row);
        for &want in wanted {
            if let Wanted::Numbers(column) = want
                && let Some(number) = cells.next_if_number(mark)
            {
                numbers[[column, index]] = number;
                continue;
            }
            let cell = cells.next().unwrap_or_else(|| {
                block.too_short.get_or_insert(row);
                Default::default()
            });
            match want {
                Wanted::Nothing => {}
                Wanted::Numbers(column) if cell.is_empty() => numbers[[column, index]] = f64::NAN,
                Wanted::Numbers(column) => {
                    let number = read_number(&cell, mark).filter(|_| !is_code(&cell));
                    numbers[[column, index]] = number.unwrap_or(f64::NAN);
                    if number.is_none() {
                        remember(&mut block.words[column], &cell);
                    }
                }
                Wanted::Text(column) => {
                    let TextColumn { offsets, bytes } = &mut block.texts[column];
                    bytes.extend_from_slice(&cell);
                    ensure!(bytes.len() <= i32::MAX as usize, "a column has over 2 GiB of text");
                    offsets.push(bytes.len() as i32);
                }
            }
        }
        if cells.any(|cell| !cell.trim_ascii().is_empty()) {
            block.too_long.get_or_insert(row);
        }
    }
    Ok(block)
}

fn remember(words: &mut Vec<Vec<u8>>, cell: &[u8]) {
    if words.len() < MAX_WORDS && !words.iter().any(|word| word == cell) {
        words.push(cell.to_vec());
    }
}
