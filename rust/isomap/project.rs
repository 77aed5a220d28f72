//! Placing a point by its path lengths to the landmarks, as in kernel PCA.

use rayon::prelude::*;

use super::neighbors::{Neighbor, Query, search};
use super::paths::inverse;
use super::rows::dot;
use super::tree::Tree;
use super::{Context, Rows, Table};
use crate::error::try_zeroed;
use crate::simd::vectorized;
use crate::{Result, ensure};

/// The affine map from squared path lengths to coordinates.
#[derive(Clone, Copy)]
pub struct Projection<'a> {
    /// For each dimension, a weight for each landmark.
    pub weights: Rows<'a>,
    /// Each landmark's mean squared length to the others.
    pub means: &'a [f64],
}

impl Projection<'_> {
    /// The coordinates of `count` points, each of which reaches the graph through its `entries`.
    pub(super) fn place<'a>(
        &self,
        table: Table,
        count: usize,
        entries: impl Fn(usize) -> &'a [Neighbor] + Sync,
        context: Context,
    ) -> Result<Vec<f64>> {
        let dimensions = self.weights.count();
        let mut coordinates = try_zeroed(count * dimensions)?;
        let points = coordinates.par_chunks_mut(dimensions.max(1)).enumerate();
        points.try_for_each_init(
            || vec![0.0; self.means.len()],
            |lengths, (point, coordinates)| {
                vectorized!(context.arch, |_simd| {
                    lengths.fill(f64::INFINITY);
                    for entry in entries(point) {
                        table.reach(entry.index, entry.squared.sqrt(), lengths);
                    }
                    for (length, mean) in lengths.iter_mut().zip(self.means) {
                        *length = mean - *length * *length;
                    }
                    for (coordinate, weights) in coordinates.iter_mut().zip(self.weights.iter()) {
                        *coordinate = dot(weights, lengths);
                    }
                });
                context.control.check()
            },
        )?;
        Ok(coordinates)
    }
}

/// The coordinates of new `rows`, which reach the graph through their `k` nearest `points`.
pub fn project(
    rows: Rows,
    points: Rows,
    k: usize,
    table: Table,
    projection: Projection,
    context: Context,
) -> Result<Vec<f64>> {
    ensure!(
        rows.width == points.width
            && table.points == points.count()
            && (1..=points.count()).contains(&k)
            && projection.weights.width == projection.means.len()
            && projection.means.len() <= table.width(),
        "the rows and the parts of the fitted Isomap do not match in size"
    );
    let mut values = rows.values.iter().chain(points.values);
    ensure!(values.all(|value| value.is_finite()), "the rows must be finite");
    let count = rows.count();
    let (tree, grouped) = rayon::join(|| Tree::new(points, count), || Tree::new(rows, count));
    let (tree, order) = (tree?, grouped?.order);
    let queries: Vec<_> =
        order.iter().map(|&row| Query { point: rows.row(row), skip: None }).collect();
    let nearest = search(&tree, &queries, &[], k, context)?;
    // In this order, a row finds its neighbours' path lengths still in the cache.
    let placed = projection.place(table, count, |turn| &nearest[turn * k..][..k], context)?;
    let dimensions = projection.weights.count();
    let row = |turn: usize| &placed[turn * dimensions..][..dimensions];
    Ok(inverse(&order).into_iter().flat_map(row).copied().collect())
}
