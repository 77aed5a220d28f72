//! Cutting text into rows, and a row into cells.
//!
//! The rules are those of Python's `csv` module with `skipinitialspace`, which the tests compare.

use std::borrow::Cow;

use super::numbers::leading_number;

/// The rows of a text. Row `i` is `text[starts[i]..starts[i + 1]]`, with its line end.
pub struct Rows<T> {
    text: T,
    delimiter: u8,
    starts: Vec<usize>,
    /// The rows that have a line end inside quotation marks.
    pub spanning: Vec<usize>,
}

impl<T: AsRef<[u8]>> Rows<T> {
    /// Finds where each row starts.
    pub fn new(owner: T, delimiter: u8) -> Self {
        let text = owner.as_ref();
        let (mut starts, mut spanning) = (vec![0], Vec::new());
        let mut start = 0;
        while start < text.len() {
            let line = &text[start..];
            let mut end = memchr::memchr3(b'\n', b'\r', b'"', line).unwrap_or(line.len());
            if line.get(end) == Some(&b'"') {
                let mut cells = Cells { text, at: start, delimiter, ended: false };
                cells.by_ref().for_each(drop);
                end = cells.at - start;
                if memchr::memchr2(b'\n', b'\r', &line[..end]).is_some() {
                    spanning.push(starts.len() - 1);
                }
            }
            let terminator = if line[end..].starts_with(b"\r\n") { 2 } else { 1 };
            start = text.len().min(start + end + terminator);
            starts.push(start);
        }
        Self { text: owner, delimiter, starts, spanning }
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The cells of a row, without their quotation marks. An empty line has one empty cell.
    pub fn cells(&self, row: usize) -> Cells<'_> {
        let text = self.text.as_ref();
        Cells { text, at: self.starts[row], delimiter: self.delimiter, ended: false }
    }

    /// Tells whether a row's trimmed cells are `expected`. Cells past either end count as empty.
    pub fn equals(&self, row: usize, expected: &[String]) -> bool {
        // Most rows are told by their first byte, unless that may be no part of the first cell.
        let first = self.text.as_ref()[self.starts[row]];
        let is_in_cell = first.is_ascii_alphanumeric() && first != self.delimiter;
        if is_in_cell && expected.first().and_then(|cell| cell.bytes().next()) != Some(first) {
            return false;
        }
        let mut expected = expected.iter().map(String::as_bytes);
        self.cells(row).all(|cell| cell.trim_ascii() == expected.next().unwrap_or_default())
            && expected.all(<[u8]>::is_empty)
    }
}

/// Walks along one row. Once it has `ended`, `at` is the row's line end.
pub struct Cells<'a> {
    text: &'a [u8],
    at: usize,
    delimiter: u8,
    ended: bool,
}

impl<'a> Iterator for Cells<'a> {
    type Item = Cow<'a, [u8]>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        self.skip_spaces();
        let cell = match self.text.get(self.at) {
            Some(b'"') => self.quoted(),
            _ => Cow::Borrowed(self.plain()),
        };
        self.pass_delimiter();
        Some(cell)
    }
}

impl<'a> Cells<'a> {
    /// Takes the next cell if it is just a short number, which is faster than finding its end first.
    #[inline(always)]
    pub fn next_if_number(&mut self, mark: u8) -> Option<f64> {
        if self.ended || mark == self.delimiter {
            return None;
        }
        let (number, length) = leading_number(&self.text[self.at..], mark)?;
        let after = *self.text.get(self.at + length)?;
        if after != self.delimiter && !matches!(after, b'\n' | b'\r') {
            return None;
        }
        self.at += length;
        self.pass_delimiter();
        Some(number)
    }

    /// Moves from the end of a cell to the start of the next, if there is one.
    #[inline(always)]
    fn pass_delimiter(&mut self) {
        self.ended = self.text.get(self.at) != Some(&self.delimiter);
        if !self.ended {
            self.at += 1;
            if self.delimiter == b' ' {
                // Spaces at the end of a line begin no cell.
                self.skip_spaces();
                self.ended = matches!(self.text.get(self.at), None | Some(b'\n' | b'\r'));
            }
        }
    }

    #[inline(always)]
    fn skip_spaces(&mut self) {
        while self.text.get(self.at) == Some(&b' ') {
            self.at += 1;
        }
    }

    /// Takes the bytes up to the next delimiter or line end.
    #[inline(always)]
    fn plain(&mut self) -> &'a [u8] {
        let rest = &self.text[self.at..];
        let length = find_first(rest, [self.delimiter, b'\n', b'\r']);
        self.at += length;
        &rest[..length]
    }

    /// Takes a cell that begins with a quotation mark. One that is never closed takes all the rest.
    fn quoted(&mut self) -> Cow<'a, [u8]> {
        let mut cell = Cow::Borrowed(self.up_to_quote());
        // Two marks in a row stand for one.
        while self.text.get(self.at) == Some(&b'"') {
            cell.to_mut().push(b'"');
            cell.to_mut().extend_from_slice(self.up_to_quote());
        }
        let after = self.plain();
        if !after.is_empty() {
            cell.to_mut().extend_from_slice(after);
        }
        cell
    }

    /// Takes what lies between the quotation mark here and the next, and moves past both.
    fn up_to_quote(&mut self) -> &'a [u8] {
        let rest = &self.text[self.at + 1..];
        let length = find_first(rest, [b'"']);
        self.at = self.text.len().min(self.at + length + 2);
        &rest[..length]
    }
}

/// Returns the position of the first of the `wanted` bytes, or the length of `text`.
///
/// Cells are too short for a vector search to pay, and a loop over bytes mispredicts the end of
/// each. So this looks at eight bytes at once, as one number.
#[inline(always)]
fn find_first<const N: usize>(text: &[u8], wanted: [u8; N]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (words, tail) = text.as_chunks::<8>();
    for (number, word) in words.iter().enumerate() {
        let mut found = 0;
        for byte in wanted {
            // Equal bytes become zero, and the first zero is the first to borrow in a subtraction.
            let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
            found |= differences.wrapping_sub(ONES) & !differences & (ONES << 7);
        }
        if found != 0 {
            return 8 * number + found.trailing_zeros() as usize / 8;
        }
    }
    let in_tail = tail.iter().position(|byte| wanted.contains(byte));
    8 * words.len() + in_tail.unwrap_or(tail.len())
}
