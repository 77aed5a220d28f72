//! Bindings of the relevance vector machine.

use std::borrow::Cow;

use numpy::{
    PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use super::job::Job;
use crate::rvm::{self, Kernel, Sample, Settings};
use crate::{Control, Result, ensure, simd};

/// Name, gamma, degree and coef0.
type KernelSpec<Gamma> = (String, Gamma, u16, f64);
/// Vectors, bias, log evidence, passes, and whether the search converged.
type Fitted = (Vec<(usize, f64, f64)>, (f64, f64), f64, usize, bool);

fn kernel((name, gamma, degree, coef0): KernelSpec<f64>) -> Result<Kernel> {
    Ok(Kernel { shape: name.parse()?, gamma, degree, coef0, arch: simd::arch() })
}

pub(super) fn row_major<'a>(array: &'a PyReadonlyArray2<f64>) -> PyResult<Cow<'a, [f64]>> {
    ensure!(array.is_aligned(), "the array is not aligned in memory; pass a copy");
    let view = array.as_array();
    Ok(view.to_slice().map_or_else(|| view.iter().copied().collect(), Cow::Borrowed))
}

/// Fits the machines, and returns them with the gamma used: `None` asks for scikit-learn's "scale".
#[pyfunction]
pub fn rvm_fit(
    x: PyReadonlyArray2<f64>,
    labels: PyReadonlyArray1<usize>,
    weights: PyReadonlyArray1<f64>,
    spec: KernelSpec<Option<f64>>,
    limits: (f64, usize, usize, usize),
    job: &Job,
) -> PyResult<(f64, Vec<Fitted>)> {
    let (values, width) = (row_major(&x)?, x.shape()[1]);
    let (labels, weights) = (labels.as_slice()?, weights.as_slice()?);
    let (tolerance, max_passes, max_vectors, cache_bytes) = limits;
    let settings = Settings { tolerance, max_passes, max_vectors, cache_bytes };
    job.run(x.py(), |control| {
        let sample = Sample::new(&values, width, labels, weights)?;
        let gamma = spec.1.unwrap_or_else(|| sample.scale_gamma());
        let machines =
            rvm::fit(&sample, kernel((spec.0, gamma, spec.2, spec.3))?, settings, control)?;
        let plain = |m: rvm::Machine| (m.vectors, m.bias, m.evidence, m.passes, m.converged);
        Ok((gamma, machines.into_iter().map(plain).collect()))
    })
}

/// `kernel(x, vectors) @ weights`, without the kernel matrix.
#[pyfunction]
pub fn kernel_sums<'py>(
    x: PyReadonlyArray2<'py, f64>,
    vectors: PyReadonlyArray2<f64>,
    weights: PyReadonlyArray2<f64>,
    spec: KernelSpec<f64>,
    job: &Job,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (py, rows, width, outputs) = (x.py(), x.shape()[0], x.shape()[1], weights.shape()[1]);
    ensure!(
        vectors.shape()[1] == width,
        "X has {width} columns, and the vectors {}",
        vectors.shape()[1]
    );
    let kernel = kernel(spec)?;
    let (x, vectors, weights) = (row_major(&x)?, row_major(&vectors)?, row_major(&weights)?);
    let work = |control: &Control| kernel.expand(&x, &vectors, width, &weights, outputs, control);
    // Waking a pool takes longer than scoring one row.
    let sums = if rows == 1 { work(&Control::default())? } else { job.run(py, work)? };
    PyArray1::from_vec(py, sums).reshape([rows, outputs])
}
