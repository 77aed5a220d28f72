//! Reading cells as numbers.
//!
//! Only plain numbers are read here: a sign, digits, one decimal mark and an exponent. They are
//! nearly all of any large file, and the caller gives the few other cells a closer look.

use crate::{Result, ensure};

/// Up to this many digits, a whole number is exact as a float.
const EXACT_DIGITS: usize = 15;
const POWERS_OF_TEN: [f64; EXACT_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// Reads cells into `values`, and returns the positions of those that are not plain numbers.
///
/// Cell `i` is `text[offsets[i]..offsets[i + 1]]`, as Arrow stores it. Empty cells, and those
/// that are returned, are NaN.
pub fn read_cells(
    text: &[u8],
    offsets: &[i32],
    mark: u8,
    values: &mut [f64],
) -> Result<Vec<usize>> {
    ensure!(offsets.len() == values.len() + 1, "there must be one offset more than values");
    let mut others = Vec::new();
    for (position, (ends, value)) in offsets.windows(2).zip(values).enumerate() {
        let cell = text.get(ends[0] as usize..ends[1] as usize);
        ensure!(cell.is_some(), "an offset lies outside the text");
        let cell = cell.unwrap_or_default();
        let number = read_number(cell, mark);
        if number.is_none() && !cell.is_empty() {
            others.push(position);
        }
        *value = number.unwrap_or(f64::NAN);
    }
    Ok(others)
}

/// Reads a plain number with this decimal mark.
pub fn read_number(cell: &[u8], mark: u8) -> Option<f64> {
    match leading_number(cell, mark) {
        Some((number, length)) if length == cell.len() => Some(number),
        _ => any_number(cell, mark),
    }
}

/// Tells digits that a number would not keep: they begin with a zero, or are too many.
pub fn is_code(cell: &[u8]) -> bool {
    let cell = cell.trim_ascii();
    let padded = cell.len() > 1 && cell[0] == b'0';
    (padded || cell.len() > EXACT_DIGITS) && cell.iter().all(u8::is_ascii_digit)
}

/// Reads a short number at the start of `text`, and returns it with its length in bytes.
///
/// It has no exponent and is no code. Its digits and its power of ten are both exact as floats, so
/// their quotient is rounded correctly (Clinger 1990).
#[inline(always)]
pub fn leading_number(text: &[u8], mark: u8) -> Option<(f64, usize)> {
    let negative = *text.first()? == b'-';
    let start = usize::from(negative);
    let mut digits = 0;
    let whole = append_digits(&text[start..], &mut digits);
    let (mut end, mut decimals) = (start + whole, 0);
    if text.get(end) == Some(&mark) {
        decimals = append_digits(&text[end + 1..], &mut digits);
        end += 1 + decimals;
    } else if whole > 1 && text[0] == b'0' {
        return None;
    }
    if !(1..=EXACT_DIGITS).contains(&(whole + decimals)) {
        return None;
    }
    let size = digits as f64 / POWERS_OF_TEN[decimals];
    // Signs come at random, so setting the bit is much faster than a branch.
    Some((f64::from_bits(size.to_bits() | u64::from(negative) << 63), end))
}

/// Appends the digits at the start of `text` to `number`, and counts them. Too many wrap around.
#[inline(always)]
fn append_digits(text: &[u8], number: &mut i64) -> usize {
    let mut count = 0;
    while let Some(digit) = text.get(count).filter(|byte| byte.is_ascii_digit()) {
        *number = number.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
        count += 1;
    }
    count
}

/// Reads any plain number with the standard library, which knows only the decimal point.
fn any_number(cell: &[u8], mark: u8) -> Option<f64> {
    let cell = cell.trim_ascii();
    let allowed =
        |byte: &u8| matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'e' | b'E') || *byte == mark;
    let text = std::str::from_utf8(cell).ok().filter(|_| cell.iter().all(allowed))?;
    match mark {
        b'.' => text.parse().ok(),
        _ => text.replace(char::from(mark), ".").parse().ok(),
    }
}
