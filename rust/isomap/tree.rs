//! A k-d tree over single-precision copies of the points, which serve to rule out far ones.

use std::ops::Range;

use rayon::prelude::*;

use super::Rows;
use super::rows::lesser;
use crate::Result;
use crate::error::try_zeroed;

/// Queries that are searched together: a whole number of vector pairs on every CPU.
pub const GROUP: usize = 32;
const LEAF: usize = 64;

pub struct Node {
    /// The node's places in the tree's `order`.
    pub span: Range<usize>,
    /// The least and the greatest rough value in each column.
    pub bounds: Vec<[f32; 2]>,
    pub children: Option<Box<[Node; 2]>>,
}

pub struct Tree<'a> {
    pub points: Rows<'a>,
    /// The points from leaf to leaf, so that those which are close in the list are close in space.
    pub order: Vec<usize>,
    pub root: Node,
    /// For each place in `order`, the point's rough values and then their squared norm.
    pub rough: Vec<f32>,
    /// Rough values are measured from a typical point, where they are most precise.
    centre: Vec<f64>,
}

impl<'a> Tree<'a> {
    /// Indexes `points` as finely as pays for so many queries.
    pub fn new(points: Rows<'a>, queries: usize) -> Result<Self> {
        let n = points.count();
        let centre: Vec<f64> = (0..points.width)
            .map(|column| {
                let sample = points.iter().step_by(n / 32 + 1);
                let mut values: Vec<f64> = sample.map(|row| row[column]).collect();
                values.sort_unstable_by(f64::total_cmp);
                values.get(values.len() / 2).copied().unwrap_or(0.0)
            })
            .collect();
        let mut order: Vec<usize> = (0..n).collect();
        let root = grow(points, &centre, &mut order, 0, LEAF.max(n * GROUP / queries.max(1)));
        let mut rough = try_zeroed(n * (points.width + 1))?;
        let places = rough.par_chunks_mut(points.width + 1).zip(&order);
        places
            .with_min_len(256)
            .for_each(|(rough, &index)| roughen(points.row(index), &centre, rough));
        Ok(Self { points, order, root, rough, centre })
    }

    /// Writes the rough values of any point, and then their squared norm.
    pub fn roughen(&self, point: &[f64], rough: &mut [f32]) {
        roughen(point, &self.centre, rough);
    }
}

fn roughen(point: &[f64], centre: &[f64], rough: &mut [f32]) {
    for ((rough, value), centre) in rough.iter_mut().zip(point).zip(centre) {
        *rough = (value - centre) as f32;
    }
    rough[point.len()] = rough[..point.len()].iter().map(|value| value * value).sum();
}

fn grow(points: Rows, centre: &[f64], order: &mut [usize], start: usize, leaf: usize) -> Node {
    let (mut lows, mut highs) =
        (vec![f64::INFINITY; points.width], vec![f64::NEG_INFINITY; points.width]);
    for &index in &*order {
        for ((low, high), &value) in lows.iter_mut().zip(&mut highs).zip(points.row(index)) {
            (*low, *high) = (lesser(value, *low), -lesser(-value, -*high));
        }
    }
    let span = start..start + order.len();
    let children = (order.len() > leaf).then(|| {
        let spread = |column: usize| highs[column] - lows[column];
        let widest = (0..points.width).max_by(|&a, &b| spread(a).total_cmp(&spread(b)));
        let value = |index: usize| points.row(index)[widest.unwrap_or(0)];
        let half = (order.len() / 2).next_multiple_of(GROUP);
        order.select_nth_unstable_by(half, |&a, &b| value(a).total_cmp(&value(b)));
        let (left, right) = order.split_at_mut(half);
        Box::new(Into::into(rayon::join(
            || grow(points, centre, left, start, leaf),
            || grow(points, centre, right, start + half, leaf),
        )))
    });
    let bounds = (0..points.width).map(|i| [lows[i], highs[i]].map(|end| (end - centre[i]) as f32));
    Node { span, bounds: bounds.collect(), children }
}
