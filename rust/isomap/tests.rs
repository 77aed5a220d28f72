use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;
use crate::{Error, Result, simd};

/// Enough rows for the eigensolver to round their lengths.
const N: usize = 1503;
const COLUMNS: usize = 6;

/// Path lengths, then coordinates, residual variance, and the training rows projected again.
fn run(landmarks: Option<&[usize]>, context: Context) -> Result<[Vec<f64>; 4]> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let values: Vec<f64> = (0..N * COLUMNS).map(|_| rng.random()).collect();
    let points = Rows::new(&values, COLUMNS)?;
    let (graph, _) = neighbor_graph(points, 7, context)?;
    let mut lengths = vec![0.0; N * landmarks.map_or(N, <[usize]>::len)];
    let dimensions = Dimensions::Exactly(5);
    let found = if let Some(landmarks) = landmarks {
        from_landmarks(&graph, landmarks, &mut lengths, context)?;
        embed_by_landmarks(Table::new(&lengths, N, LANES)?, landmarks, dimensions, context)?
    } else {
        all_pairs(&graph, &mut lengths, context)?;
        embed(&mut lengths, N, dimensions, context)?
    };
    let table = Table::new(&lengths, N, landmarks.map_or(N, |_| LANES))?;
    let projection =
        Projection { weights: Rows::new(&found.weights, found.means.len())?, means: &found.means };
    let projected = project(points, points, 7, table, projection, context)?;
    let curve = match found.residual_variance {
        Some(curve) => curve,
        None => exact_residual_variance(Rows::new(&lengths, N)?, projection.weights, context)?,
    };
    Ok([lengths, found.coordinates, curve, projected])
}

fn assert_close(ours: &[f64], expected: &[f64]) {
    assert_eq!(ours.len(), expected.len());
    for (ours, expected) in ours.iter().zip(expected) {
        assert!((ours - expected).abs() < 1e-8, "{ours} is not {expected}");
    }
}

#[test]
fn every_instruction_set_agrees_with_portable_code() -> Result<()> {
    let control = &Control::default();
    let some: Vec<usize> = (0..2 * LANES).map(|i| 7 * i).collect();
    for landmarks in [None, Some(&some[..])] {
        let portable = run(landmarks, Context { arch: pulp::Arch::Scalar, control })?;
        assert_close(&portable[3], &portable[1]);
        for arch in simd::available() {
            let vector = run(landmarks, Context { arch, control })?;
            assert_close(&vector.concat(), &portable.concat());
        }
    }
    Ok(())
}

#[test]
fn the_eigensolver_can_be_stopped() -> Result<()> {
    let control = Control::default();
    let context = Context::new(&control);
    let [mut lengths, ..] = run(None, context)?;
    control.stop();
    let outcome = eigen::Gram::with(&mut lengths, N, context, |gram| gram.leading(5));
    assert!(matches!(outcome, Err(Error::Interrupted)));
    Ok(())
}
