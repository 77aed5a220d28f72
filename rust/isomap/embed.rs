//! Classical scaling of the path lengths, and the choice of dimension.

use rayon::prelude::*;

use super::eigen::Gram;
use super::neighbors::Neighbor;
use super::residual::{Pairs, residual_variance};
use super::rows::dot;
use super::{Context, Projection, Rows, Table};
use crate::error::try_zeroed;
use crate::{Result, ensure};

/// The automatic dimension is the first whose residual variance is below `ENOUGH`, or else the
/// last that gains `MIN_GAIN`. Most searches end in the first stage, at half the cost.
const ENOUGH: f64 = 0.05;
const MIN_GAIN: f64 = 0.002;
const STAGES: [usize; 2] = [12, 30];
/// With landmarks, residual variance is measured from this many other points to each landmark.
const PROBES: usize = 4096;

#[derive(Clone, Copy)]
pub enum Dimensions {
    Auto,
    Exactly(usize),
}

/// The result of scaling. Dimensions that the data does not have are zero throughout.
pub struct Embedding {
    pub dimensions: usize,
    /// One row a point.
    pub coordinates: Vec<f64>,
    pub eigenvalues: Vec<f64>,
    /// For 1, 2, ... dimensions; the automatic choice may have looked past `dimensions`. Without
    /// landmarks or a choice to make it is None, and left to `exact_residual_variance`.
    pub residual_variance: Option<Vec<f64>>,
    /// The two parts of the `Projection`.
    pub weights: Vec<f64>,
    pub means: Vec<f64>,
}

/// Embeds `n` points by the symmetric matrix of their path `lengths`, which it uses as scratch
/// space and restores.
pub fn embed(
    lengths: &mut [f64],
    n: usize,
    dimensions: Dimensions,
    context: Context,
) -> Result<Embedding> {
    ensure!(n > 0 && n.checked_mul(n) == Some(lengths.len()), "the path lengths must be square");
    let scaling = Scaling { landmarks: None, context };
    Gram::with(lengths, n, context, |gram| scaling.choose(gram, dimensions))
}

/// Scales the `landmarks`, which are the columns of `table`, and places every point by them.
pub fn embed_by_landmarks(
    table: Table,
    landmarks: &[usize],
    dimensions: Dimensions,
    context: Context,
) -> Result<Embedding> {
    let (n, m) = (table.points, landmarks.len());
    ensure!(
        (1..n).contains(&m) && m <= table.width() && landmarks.iter().all(|&point| point < n),
        "the landmarks do not match the table of path lengths"
    );
    let scaling = Scaling { landmarks: Some((table, landmarks)), context };
    Gram::with(&mut gather(table, landmarks, m)?, m, context, |gram| {
        scaling.choose(gram, dimensions)
    })
}

/// The residual variance of an embedding without landmarks, given its `weights`.
pub fn exact_residual_variance(lengths: Rows, weights: Rows, context: Context) -> Result<Vec<f64>> {
    let n = weights.width;
    ensure!(
        weights.count() > 0 && (lengths.count(), lengths.width) == (n, n),
        "the weights do not match the table of path lengths"
    );
    let upper: Vec<_> = (0..n).map(|i| &lengths.row(i)[i + 1..]).collect();
    curve_of_all_pairs(&upper, weights, context)
}

/// `upper` has each row's lengths after the diagonal.
fn curve_of_all_pairs(upper: &[&[f64]], weights: Rows, context: Context) -> Result<Vec<f64>> {
    let axes = axes_of(weights);
    let axes = Rows::new(&axes, weights.width)?;
    let points = transposed(axes);
    let pairs: Vec<_> = (points.chunks(axes.count()).zip(upper).enumerate())
        .map(|(i, (point, lengths))| Pairs { point, first: i + 1, lengths })
        .collect();
    residual_variance(&pairs, axes, weights.count(), context)
}

/// The landmarks' coordinates, one row for each dimension that the data has, and one at least.
/// A dimension's coordinates are a unit vector times some scale, and its weights that over twice it.
fn axes_of(weights: Rows) -> Vec<f64> {
    let mut axes = Vec::new();
    for weights in weights.iter().take_while(|weights| dot(weights, weights) > 0.0) {
        let factor = 0.5 / dot(weights, weights);
        axes.extend(weights.iter().map(|weight| weight * factor));
    }
    axes.resize(axes.len().max(weights.width), 0.0);
    axes
}

fn transposed(rows: Rows) -> Vec<f64> {
    (0..rows.width).flat_map(|column| rows.iter().map(move |row| row[column])).collect()
}

impl Embedding {
    fn truncated(mut self, dimensions: usize) -> Self {
        let rows = self.coordinates.chunks(self.dimensions);
        self.coordinates = rows.flat_map(|row| &row[..dimensions]).copied().collect();
        self.eigenvalues.truncate(dimensions);
        self.weights.truncate(dimensions * self.means.len());
        Self { dimensions, ..self }
    }
}

struct Scaling<'a> {
    landmarks: Option<(Table<'a>, &'a [usize])>,
    context: Context<'a>,
}

impl Scaling<'_> {
    fn choose(&self, gram: &Gram, dimensions: Dimensions) -> Result<Embedding> {
        if let Dimensions::Exactly(count) = dimensions {
            ensure!((1..=1 << 16).contains(&count), "n_components must be 1 to 65536, not {count}");
            let mut embedding = self.solve(gram, count)?;
            if self.landmarks.is_some() {
                embedding.residual_variance = Some(self.curve(gram, &embedding)?);
            }
            return Ok(embedding);
        }
        let enough = |curve: &[f64]| curve.iter().position(|&left| left < ENOUGH);
        let mut embedding = self.solve(gram, STAGES[0])?;
        let mut curve = self.curve(gram, &embedding)?;
        if enough(&curve).is_none() {
            embedding = self.solve(gram, STAGES[1])?;
            curve = self.curve(gram, &embedding)?;
        }
        let last_gain = curve.windows(2).rposition(|step| step[0] - step[1] >= MIN_GAIN);
        let chosen = 1 + enough(&curve).unwrap_or(last_gain.map_or(0, |step| step + 1));
        Ok(Embedding { residual_variance: Some(curve), ..embedding.truncated(chosen) })
    }

    fn solve(&self, gram: &Gram, dimensions: usize) -> Result<Embedding> {
        let m = gram.means.len();
        let mut eigenvalues = vec![0.0; dimensions];
        let mut weights = try_zeroed(dimensions * m)?;
        let mut axes = try_zeroed(dimensions * m)?;
        let leading = gram.leading(dimensions)?;
        for (dimension, (value, vector)) in leading.iter().enumerate() {
            // The largest entry is made positive, so that the signs are not the solver's whim.
            let peak = vector.iter().fold(0.0, |a: f64, &b| if b.abs() > a.abs() { b } else { a });
            let scale = value.sqrt().copysign(peak);
            // Rounding leaves a trace of the constant vector, which a small eigenvalue would magnify.
            let mean = vector.iter().sum::<f64>() / m as f64;
            eigenvalues[dimension] = *value;
            for (cell, entry) in (dimension * m..).zip(vector) {
                axes[cell] = (entry - mean) * scale;
                weights[cell] = (entry - mean) * 0.5 / scale;
            }
        }
        let means = gram.means.clone();
        let coordinates = if let Some((table, _)) = self.landmarks {
            let n = table.points;
            let projection = Projection { weights: Rows::new(&weights, m)?, means: &means };
            let entries: Vec<_> = (0..n).map(|index| [Neighbor { squared: 0.0, index }]).collect();
            projection.place(table, n, |point| &entries[point], self.context)?
        } else {
            transposed(Rows::new(&axes, m)?)
        };
        Ok(Embedding {
            dimensions,
            coordinates,
            eigenvalues,
            residual_variance: None,
            weights,
            means,
        })
    }

    fn curve(&self, gram: &Gram, embedding: &Embedding) -> Result<Vec<f64>> {
        let weights = Rows::new(&embedding.weights, gram.means.len())?;
        let Some((table, landmarks)) = self.landmarks else {
            return curve_of_all_pairs(gram.upper, weights, self.context);
        };
        // Landmarks fit each other better than they fit the rest, so they are no probes.
        let mut is_probe = vec![true; table.points];
        landmarks.iter().for_each(|&landmark| is_probe[landmark] = false);
        let others = (0..table.points).filter(|&point| is_probe[point]);
        let probes: Vec<_> = others.step_by(table.points.div_ceil(PROBES)).collect();
        let (lengths, axes) = (gather(table, &probes, landmarks.len())?, axes_of(weights));
        let axes = Rows::new(&axes, landmarks.len())?;
        let coordinates = Rows::new(&embedding.coordinates, embedding.dimensions)?;
        let point = |index: usize| &coordinates.row(index)[..axes.count()];
        let pairs: Vec<_> = (probes.iter().zip(lengths.chunks(landmarks.len())))
            .map(|(&probe, lengths)| Pairs { point: point(probe), first: 0, lengths })
            .collect();
        residual_variance(&pairs, axes, embedding.dimensions, self.context)
    }
}

/// Some rows of the table, gathered from its panels.
fn gather(table: Table, points: &[usize], width: usize) -> Result<Vec<f64>> {
    let mut lengths = try_zeroed(points.len() * width)?;
    lengths.par_chunks_mut(width).zip(points).for_each(|(row, &point)| {
        row.fill(f64::INFINITY);
        table.reach(point, 0.0, row);
    });
    Ok(lengths)
}
