//! The relevance vector machine, by the sequential solver of Tipping and Faul (2003).
//!
//! Scoring every candidate column costs a pass over the n x n kernel, so passes are rare: each
//! nominates a few columns (`screen`), among which hundreds of cheap moves are made (`moves`)
//! for every refresh of the Laplace approximation (`posterior`).

mod basis;
mod blocks;
mod fit;
mod kernel;
mod moments;
mod moves;
mod panel;
mod posterior;
mod products;
mod sample;
mod screen;
mod vector;

pub use fit::{Machine, Settings, fit};
pub use kernel::{Kernel, Shape};
pub use sample::Sample;
pub(crate) use vector::{add_scaled, dot, exp_negative, ln_1p_unit};
