//! Exact shortest paths between all pairs of vertices, or from landmarks to all.

use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::sweep::{LANES, Lanes, Sweeper, sweep_orders};
use super::triangle::Triangles;
use super::{Context, Graph};
use crate::simd::prefetch;
use crate::{Result, ensure};

/// Sources are solved in this many waves, whatever the thread count, so rounding is the same too.
const WAVES: usize = 16;

/// Writes the length of every shortest path to the square matrix `out`, which ends symmetric.
///
/// By symmetry, a solved source gives all later sources their exact length to it. The vertices
/// that cover most edges go first, so that later waves sweep only small scraps of the graph.
pub fn all_pairs(graph: &Graph, out: &mut [f64], context: Context) -> Result<()> {
    let n = graph.vertices();
    ensure!(n.checked_mul(n) == Some(out.len()), "the output needs a cell for each pair");
    if n == 0 {
        return Ok(());
    }
    context.control.expect(n);
    let wave = n.div_ceil(WAVES).next_multiple_of(LANES);
    let (orders, mut turns) =
        rayon::join(|| sweep_orders(graph, context.control), || covering_order(graph));
    let mut orders = orders?;
    let ranks = inverse(&orders[0]);
    for wave in turns.chunks_mut(wave) {
        wave.sort_unstable_by_key(|&vertex| ranks[vertex]);
    }
    // From here a vertex is named by its turn, and so are the columns until the last step.
    let names = inverse(&turns);
    let graph = graph.renamed(&names)?;
    orders.iter_mut().flatten().for_each(|vertex| *vertex = names[*vertex]);
    let mut rows: Vec<_> = out.chunks_exact_mut(n).zip(&names).collect();
    rows.sort_unstable_by_key(|&(_, name)| name);
    let mut rows: Vec<_> = rows.into_iter().map(|(row, _)| row).collect();
    for known in (0..n).step_by(wave) {
        let sweeper = Sweeper::new(&graph, &orders, known);
        let (solved, unsolved) = rows.split_at_mut(known);
        let batches = unsolved[..wave.min(n - known)].par_chunks_mut(LANES).enumerate();
        batches.try_for_each_init(
            || vec![0.0; (n + 1) * LANES],
            |buffer, (batch, rows)| {
                let lengths = aligned(buffer, n);
                let first = known + batch * LANES;
                for (vertex, (lengths, row)) in lengths.iter_mut().zip(&*solved).enumerate() {
                    let ahead = solved[(vertex + 32).min(known - 1)].as_ptr();
                    for lane in [0, LANES / 2, LANES - 1] {
                        prefetch(ahead.wrapping_add(first + lane));
                    }
                    match row[first..].first_chunk() {
                        Some(whole) => *lengths = *whole,
                        None => lengths[..rows.len()].copy_from_slice(&row[first..]),
                    }
                }
                let sources: Vec<_> = (first..first + rows.len()).collect();
                sweeper.solve(&sources, lengths, context)?;
                transpose(lengths, rows);
                context.control.advance(rows.len());
                Ok(())
            },
        )?;
        // Within a wave, the two directions of a path may have been rounded differently.
        let end = n.min(known + wave);
        Triangles::of(rows[known..end].iter_mut().map(|row| &mut row[known..end])).mirror();
    }
    out.par_chunks_exact_mut(n).try_for_each_init(
        || vec![0.0; n],
        |by_turn, row| {
            by_turn.copy_from_slice(row);
            for (length, &name) in row.iter_mut().zip(&names) {
                *length = by_turn[name];
            }
            context.control.check()
        },
    )
}

/// The `n` vectors of `buffer` that start on a cache line; it has one to spare.
fn aligned(buffer: &mut [f64], n: usize) -> &mut [Lanes] {
    let skip = buffer.as_ptr().align_offset(64).min(LANES);
    &mut buffer[skip..].as_chunks_mut().0[..n]
}

/// Writes the path lengths from each `LANES` landmarks to one panel of `out`; see `Table`.
pub fn from_landmarks(
    graph: &Graph,
    landmarks: &[usize],
    out: &mut [f64],
    context: Context,
) -> Result<()> {
    let n = graph.vertices();
    ensure!(
        !landmarks.is_empty() && landmarks.iter().all(|&landmark| landmark < n),
        "landmarks must be some of the {n} rows"
    );
    ensure!(
        out.len() == n * landmarks.len().next_multiple_of(LANES),
        "the output needs a panel for each {LANES} landmarks"
    );
    context.control.expect(landmarks.len());
    let sweeper = Sweeper::new(graph, &sweep_orders(graph, context.control)?, 0);
    let panels = out.as_chunks_mut().0.par_chunks_exact_mut(n);
    panels.zip(landmarks.par_chunks(LANES)).try_for_each(|(panel, sources)| {
        sweeper.solve(sources, panel, context)?;
        context.control.advance(sources.len());
        Ok(())
    })
}

/// The vertices, each in turn the one with most edges to those that are left.
fn covering_order(graph: &Graph) -> Vec<usize> {
    let mut degrees: Vec<_> = (0..graph.vertices()).map(|v| graph.links(v).len()).collect();
    let mut heap: BinaryHeap<_> = degrees.iter().copied().zip(0..).collect();
    let mut order = Vec::with_capacity(degrees.len());
    while let Some((degree, vertex)) = heap.pop() {
        if degree > degrees[vertex] {
            heap.push((degrees[vertex], vertex));
        } else {
            order.push(vertex);
            graph.links(vertex).iter().for_each(|link| degrees[link.to] -= 1);
        }
    }
    order
}

pub(super) fn inverse(order: &[usize]) -> Vec<usize> {
    let mut places = vec![0; order.len()];
    for (place, &item) in order.iter().enumerate() {
        places[item] = place;
    }
    places
}

fn transpose(lengths: &[Lanes], rows: &mut [&mut [f64]]) {
    const BLOCK: usize = 64;
    for (block, lengths) in lengths.chunks(BLOCK).enumerate() {
        for (lane, row) in rows.iter_mut().enumerate().take(LANES) {
            for (cell, lengths) in row[block * BLOCK..].iter_mut().zip(lengths) {
                *cell = lengths[lane];
            }
        }
    }
}
