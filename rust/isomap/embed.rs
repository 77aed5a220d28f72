//! Classical scaling of the path lengths, and the choice of dimension.

use rayon::prelude::*;

use super::eigen::Gram;
use super::neighbors::Neighbor;
use super::residual::{Pairs, residual_variance};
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
    /// For 1, 2, ... dimensions; the automatic choice may have looked past `dimensions`.
    pub residual_variance: Vec<f64>,
    /// The two parts of the `Projection`.
    pub weights: Vec<f64>,
    pub means: Vec<f64>,
}

/// Embeds every point of `table`, whose columns are the `landmarks`, or all points without those.
pub fn embed(
    table: Table,
    landmarks: Option<&[usize]>,
    dimensions: Dimensions,
    context: Context,
) -> Result<Embedding> {
    let n = table.points;
    let scaling = Scaling {
        table,
        landmarks,
        context,
    };
    let among_landmarks;
    let square = if let Some(landmarks) = landmarks {
        ensure!(
            (1..n.min(table.width() + 1)).contains(&landmarks.len())
                && landmarks.iter().all(|&point| point < n),
            "the landmarks do not match the table of path lengths"
        );
        among_landmarks = scaling.lengths_from(landmarks, landmarks.len())?;
        Rows::new(&among_landmarks, landmarks.len())?
    } else {
        ensure!(
            table.width() == n && table.panels.width == n,
            "the path lengths must be square"
        );
        table.panels
    };
    let gram = Gram::new(square, context)?;
    match dimensions {
        Dimensions::Exactly(count) => {
            ensure!(
                (1..=1 << 16).contains(&count),
                "n_components must be 1 to 65536, not {count}"
            );
            scaling.solve(&gram, count)
        }
        Dimensions::Auto => {
            let enough = |curve: &[f64]| curve.iter().position(|&left| left < ENOUGH);
            let mut embedding = scaling.solve(&gram, STAGES[0])?;
            if enough(&embedding.residual_variance).is_none() {
                embedding = scaling.solve(&gram, STAGES[1])?;
            }
            let curve = &embedding.residual_variance;
            let last_gain = curve
                .windows(2)
                .rposition(|step| step[0] - step[1] >= MIN_GAIN);
            let chosen = 1 + enough(curve).unwrap_or(last_gain.map_or(0, |step| step + 1));
            Ok(embedding.truncated(chosen))
        }
    }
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
    table: Table<'a>,
    landmarks: Option<&'a [usize]>,
    context: Context<'a>,
}

impl Scaling<'_> {
    fn solve(&self, gram: &Gram, dimensions: usize) -> Result<Embedding> {
        let (n, m) = (self.table.points, gram.means.len());
        let mut eigenvalues = vec![0.0; dimensions];
        let mut weights = try_zeroed(dimensions * m)?;
        let mut axes = try_zeroed(dimensions * m)?;
        let leading = gram.leading(dimensions)?;
        for (dimension, (value, vector)) in leading.iter().enumerate() {
            // The largest entry is made positive, so that the signs are not the solver's whim.
            let peak = vector
                .iter()
                .fold(0.0, |a: f64, &b| if b.abs() > a.abs() { b } else { a });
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
        let coordinates = if self.landmarks.is_some() {
            let projection = Projection {
                weights: Rows::new(&weights, m)?,
                means: &means,
            };
            let entries: Vec<_> = (0..n)
                .map(|index| {
                    [Neighbor {
                        squared: 0.0,
                        index,
                    }]
                })
                .collect();
            projection.place(self.table, n, |point| &entries[point], self.context)?
        } else {
            (0..n)
                .flat_map(|point| axes[point..].iter().step_by(n))
                .copied()
                .collect()
        };
        let found = leading.len().max(1);
        let mut residual_variance = self.curve(
            Rows::new(&coordinates, dimensions)?,
            Rows::new(&axes[..found * m], m)?,
        )?;
        residual_variance.resize(dimensions, residual_variance[found - 1]);
        Ok(Embedding {
            dimensions,
            coordinates,
            eigenvalues,
            residual_variance,
            weights,
            means,
        })
    }

    fn curve(&self, coordinates: Rows, axes: Rows) -> Result<Vec<f64>> {
        let n = self.table.points;
        let point = |index: usize| &coordinates.row(index)[..axes.count()];
        let lengths;
        let pairs: Vec<_> = if let Some(landmarks) = self.landmarks {
            // Landmarks fit each other better than they fit the rest, so they are no probes.
            let mut is_probe = vec![true; n];
            landmarks
                .iter()
                .for_each(|&landmark| is_probe[landmark] = false);
            let others = (0..n).filter(|&point| is_probe[point]);
            let probes: Vec<_> = others.step_by(n.div_ceil(PROBES)).collect();
            lengths = self.lengths_from(&probes, landmarks.len())?;
            (probes.iter().zip(lengths.chunks(landmarks.len())))
                .map(|(&probe, lengths)| Pairs {
                    point: point(probe),
                    first: 0,
                    lengths,
                })
                .collect()
        } else {
            let later = |i: usize| &self.table.panels.row(i)[i + 1..];
            (0..n)
                .map(|i| Pairs {
                    point: point(i),
                    first: i + 1,
                    lengths: later(i),
                })
                .collect()
        };
        residual_variance(&pairs, axes, self.context)
    }

    /// Some rows of the table, gathered from its panels.
    fn lengths_from(&self, points: &[usize], width: usize) -> Result<Vec<f64>> {
        let mut lengths = try_zeroed(points.len() * width)?;
        lengths
            .par_chunks_mut(width)
            .zip(points)
            .for_each(|(row, &point)| {
                row.fill(f64::INFINITY);
                self.table.reach(point, 0.0, row);
            });
        Ok(lengths)
    }
}
