//! The binding of the signals from share prices.

use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use super::job::Job;
use crate::prices::{self, Evidence, Quotes, WIDTH};

/// The signals; each split's row, ratio and evidence; and the rows that contradict another.
type Answer<'py> = (Bound<'py, PyArray2<f64>>, Vec<(usize, f64, &'static str)>, Vec<usize>);

/// Works out the signals of `firms` as of `days`. The quotes are each row's firm and moment, and
/// `numbers`: its return, adjusted price, close, value traded and shares outstanding.
#[pyfunction]
pub fn price_signals<'py>(
    quoted_firms: PyReadonlyArray1<'py, i32>,
    moments: PyReadonlyArray1<i64>,
    numbers: [PyReadonlyArray1<f64>; 5],
    firms: PyReadonlyArray1<i32>,
    days: PyReadonlyArray1<i64>,
    job: &Job,
) -> PyResult<Answer<'py>> {
    let [returns, adjusted, closes, traded, shares] = numbers.each_ref().map(|n| n.as_slice());
    let quotes = Quotes {
        firms: quoted_firms.as_slice()?,
        moments: moments.as_slice()?,
        returns: returns?,
        adjusted: adjusted?,
        closes: closes?,
        traded: traded?,
        shares: shares?,
    };
    let (py, firms, days) = (quoted_firms.py(), firms.as_slice()?, days.as_slice()?);
    let reading = job.run(py, |control| prices::read(quotes, firms, days, control))?;
    let splits = reading.splits.iter().map(|split| {
        let evidence = match split.evidence {
            Evidence::Shares => "shares",
            Evidence::CalmTrading => "trading",
            Evidence::SizeAlone => "size",
        };
        (split.row, split.ratio, evidence)
    });
    let signals = reading.signals.into_pyarray(py).reshape([days.len(), WIDTH])?;
    Ok((signals, splits.collect(), reading.conflicts))
}
