//! Each value's rank among its firm's earlier values.

use ndarray::ArrayView2;

use super::history::{Slot, Timeline};
use crate::simd::{self, vectorized};
use crate::{Control, Result};

/// Up to this many rows, comparing with every earlier row is faster than sorting.
const SHORT_HISTORY: usize = 256;

impl Timeline {
    /// The share of the firm's earlier values that are smaller, equal ones counting half. It is
    /// NaN where the value is, or where there is no earlier one.
    pub fn past_ranks(&self, values: ArrayView2<f64>, control: &Control) -> Result<Vec<f64>> {
        let (rows, width) = values.dim();
        self.by_firm(rows, &Vec::from_iter(0..rows), width, control, |firm| {
            let start = firm[0].0;
            let depths: Vec<usize> = firm.iter().map(|slot| self.today[slot.0] - start).collect();
            let mut history = vec![0.0; firm.len()];
            for (j, column) in values.columns().into_iter().enumerate() {
                history.iter_mut().zip(&self.order[start..]).for_each(|(h, &row)| *h = column[row]);
                if firm.len() <= SHORT_HISTORY {
                    vectorized!(simd::arch(), |_simd| by_comparing(&history, &depths, firm, j));
                } else {
                    by_counting(&history, &depths, firm, j);
                }
            }
        })
    }
}

fn rank(value: f64, smaller: usize, not_larger: usize, known: usize) -> f64 {
    if value.is_nan() { value } else { (smaller + not_larger) as f64 / (2 * known) as f64 }
}

#[inline(always)]
fn by_comparing(history: &[f64], depths: &[usize], firm: &mut [Slot], column: usize) {
    for ((&value, &depth), slot) in history.iter().zip(depths).zip(firm) {
        let (mut smaller, mut not_larger, mut known) = (0, 0, 0);
        for &earlier in &history[..depth] {
            smaller += usize::from(earlier < value);
            not_larger += usize::from(earlier <= value);
            known += usize::from(!earlier.is_nan());
        }
        slot.1[column] = rank(value, smaller, not_larger, known);
    }
}

/// Keeps the counts of earlier values by their place in sorted order, in a Fenwick tree.
fn by_counting(history: &[f64], depths: &[usize], firm: &mut [Slot], column: usize) {
    let mut sorted: Vec<f64> = history.iter().copied().filter(|value| !value.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let level = |value: f64| sorted.partition_point(|&other| other < value);
    let (mut tree, mut added, mut known) = (vec![0; sorted.len() + 2], 0, 0);
    for ((&value, &depth), slot) in history.iter().zip(depths).zip(firm) {
        for &earlier in history[added..depth].iter().filter(|earlier| !earlier.is_nan()) {
            let mut node = level(earlier) + 1;
            while node < tree.len() {
                tree[node] += 1;
                node += 1 << node.trailing_zeros();
            }
            known += 1;
        }
        added = depth;
        let below = |mut node: usize| {
            let mut count = 0;
            while node > 0 {
                count += tree[node];
                node &= node - 1;
            }
            count
        };
        let own = level(value);
        slot.1[column] = rank(value, below(own), below(own + 1), known);
    }
}
