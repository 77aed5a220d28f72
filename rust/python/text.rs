//! Bindings of the readers of text and numbers.

use numpy::{PyArray1, PyReadonlyArray1, PyReadwriteArray1, PyReadwriteArray2};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyUnicodeError;
use pyo3::prelude::*;
use rayon::prelude::*;

use super::job::Job;
use crate::ensure;
use crate::text::{self, Block, Rows, Wanted, numbers};

/// A column of text, as the offsets and the bytes of each of its pieces.
type Pieces<'py> = Vec<(Bound<'py, PyArray1<i32>>, Bound<'py, PyArray1<u8>>)>;
/// The columns of text; the other cells of each column of numbers, or `None` if they are many; and
/// the first rows that are too long and too short.
type Columns<'py> = (Vec<Pieces<'py>>, Vec<Option<Vec<String>>>, Option<usize>, Option<usize>);

/// Bytes that Python lends: read-only, and in one piece.
struct Lent(PyBuffer<u8>);

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        if self.0.len_bytes() == 0 {
            return &[];
        }
        // SAFETY: the buffer is contiguous and read-only, and its owner may not move or free it
        // until `self.0` is dropped.
        unsafe { std::slice::from_raw_parts(self.0.buf_ptr().cast(), self.0.len_bytes()) }
    }
}

/// Delimited UTF-8 text, cut into rows.
#[pyclass(frozen, module = "creditrs._core")]
struct TextRows(Rows<Lent>);

#[pymethods]
impl TextRows {
    #[new]
    fn new(py: Python<'_>, text: PyBuffer<u8>, delimiter: u8) -> PyResult<Self> {
        ensure!(text.readonly() && text.is_c_contiguous(), "the text must be read-only bytes");
        let text = Lent(text);
        py.detach(|| match std::str::from_utf8(text.as_ref()) {
            Ok(_) => Ok(Self(Rows::new(text, delimiter))),
            Err(error) => Err(PyUnicodeError::new_err(error.to_string())),
        })
    }

    fn __len__(&self) -> usize {
        self.0.count()
    }

    /// The rows that have a line end inside quotation marks.
    fn spanning(&self) -> Vec<usize> {
        self.0.spanning.clone()
    }

    /// The cells of one row.
    fn row(&self, row: usize) -> PyResult<Vec<String>> {
        ensure!(row < self.0.count(), "a row is past the end of the text");
        Ok(self.0.cells(row).map(|cell| string(&cell)).collect())
    }

    /// Marks the rows whose trimmed cells are `cells`.
    fn equal_to<'py>(
        &self,
        py: Python<'py>,
        cells: Vec<String>,
        job: &Job,
    ) -> PyResult<Bound<'py, PyArray1<bool>>> {
        let rows = (0..self.0.count()).into_par_iter();
        let same = job.run(py, |_| Ok(rows.map(|row| self.0.equals(row, &cells)).collect()))?;
        Ok(PyArray1::from_vec(py, same))
    }

    /// Reads the rows at `positions`. `kinds` has a letter for each column of the table: `n` puts
    /// it in the next row of `numbers`, `t` returns it as text, and any other skips it.
    fn columns<'py>(
        &self,
        positions: PyReadonlyArray1<'py, usize>,
        kinds: &str,
        mark: u8,
        mut numbers: PyReadwriteArray2<f64>,
        job: &Job,
    ) -> PyResult<Columns<'py>> {
        let (py, positions, numbers) =
            (positions.py(), positions.as_slice()?, numbers.as_array_mut());
        let (mut number_slots, mut text_slots) = (0.., 0..);
        let want = |kind| match kind {
            'n' => number_slots.next().map(Wanted::Numbers),
            't' => text_slots.next().map(Wanted::Text),
            _ => Some(Wanted::Nothing),
        };
        let wanted: Vec<Wanted> = kinds.chars().filter_map(want).collect();
        let (n_numbers, n_texts) = (number_slots.start, text_slots.start);
        ensure!(n_numbers == numbers.nrows(), "the numbers must have one row for each n");

        let blocks = job.run(py, |control| {
            text::read_columns(&self.0, positions, &wanted, mark, numbers, control)
        })?;
        let too_long = blocks.iter().find_map(|block| block.too_long);
        let too_short = blocks.iter().find_map(|block| block.too_short);
        let words = (0..n_numbers).map(|column| words_of(&blocks, column)).collect();
        let mut texts: Vec<Pieces> = vec![Vec::new(); n_texts];
        for block in blocks {
            for (pieces, piece) in texts.iter_mut().zip(block.texts) {
                let offsets = PyArray1::from_vec(py, piece.offsets);
                pieces.push((offsets, PyArray1::from_vec(py, piece.bytes)));
            }
        }
        Ok((texts, words, too_long, too_short))
    }
}

fn string(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell).into_owned()
}

fn words_of(blocks: &[Block], column: usize) -> Option<Vec<String>> {
    let mut words: Vec<_> = blocks.iter().flat_map(|block| &block.words[column]).collect();
    words.sort_unstable();
    words.dedup();
    (words.len() < text::MAX_WORDS).then(|| words.into_iter().map(|word| string(word)).collect())
}

/// Fills `values` from Arrow's buffers, and returns the positions of the cells that are not plain
/// numbers. A call is short, and the caller spreads columns over threads, so it takes no job.
#[pyfunction]
fn read_plain_numbers<'py>(
    py: Python<'py>,
    text: PyReadonlyArray1<u8>,
    offsets: PyReadonlyArray1<i32>,
    mark: u8,
    mut values: PyReadwriteArray1<f64>,
) -> PyResult<Bound<'py, PyArray1<usize>>> {
    let (text, offsets, values) = (text.as_slice()?, offsets.as_slice()?, values.as_slice_mut()?);
    let others = py.detach(|| numbers::read_cells(text, offsets, mark, values))?;
    Ok(PyArray1::from_vec(py, others))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<TextRows>()?;
    module.add_function(wrap_pyfunction!(read_plain_numbers, module)?)
}
