//! Isomap: a graph of nearest neighbours, its path lengths, and their classical scaling.
//!
//! The caller owns the table of path lengths, since it is the one large allocation.

mod eigen;
mod embed;
mod graph;
mod lanczos;
mod neighbors;
mod operator;
mod paths;
mod project;
mod residual;
mod rows;
mod sweep;
#[cfg(test)]
mod tests;
mod tree;
mod triangle;

pub use embed::{Dimensions, Embedding, embed, embed_by_landmarks, exact_residual_variance};
pub use graph::{Edge, Graph, neighbor_graph};
pub use paths::{all_pairs, from_landmarks};
pub use project::{Projection, project};
pub use rows::{Rows, Table};
pub use sweep::LANES;

use crate::Control;

/// What every stage needs besides its data: the vector instructions, and the link to the caller.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub arch: pulp::Arch,
    pub control: &'a Control,
}

impl<'a> Context<'a> {
    pub fn new(control: &'a Control) -> Self {
        let arch = crate::simd::arch();
        Self { arch, control }
    }
}
