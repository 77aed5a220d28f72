//! Bindings of the work on financial statements: formulas, and the SEC's company facts.

use numpy::{PyArray1, PyReadonlyArray1, PyReadwriteArray2};
use pyo3::prelude::*;

use super::job::Job;
use crate::formulas::{self, Step};
use crate::sec::{self, Lines, Location};
use crate::{Error, ensure};

/// Runs a program into `out`. A step is `("constant", i, 0)`, `("column", i, years_back)`, or an
/// operation and the positions of two earlier steps.
#[pyfunction]
pub fn evaluate_formulas(
    steps: Vec<(String, usize, usize)>,
    constants: Vec<f64>,
    columns: Vec<PyReadonlyArray1<f64>>,
    year_before: PyReadonlyArray1<i64>,
    wanted: Vec<usize>,
    mut out: PyReadwriteArray2<f64>,
    job: &Job,
) -> PyResult<()> {
    let step = |(kind, a, b): &(String, usize, usize)| -> PyResult<Step> {
        Ok(match kind.as_str() {
            "constant" => {
                ensure!(*a < constants.len(), "there is no constant {a}");
                Step::Constant(constants[*a])
            }
            "column" => {
                ensure!(*a < columns.len(), "there is no column {a}");
                Step::Column { values: columns[*a].as_slice()?, years_back: *b }
            }
            operation => Step::Apply(operation.parse()?, *a, *b),
        })
    };
    let steps = steps.iter().map(step).collect::<PyResult<Vec<_>>>()?;
    let (py, year_before, out) = (year_before.py(), year_before.as_slice()?, out.as_array_mut());
    job.run(py, |control| formulas::evaluate(&steps, year_before, &wanted, out, control))
}

type Array<'py, T> = Bound<'py, PyArray1<T>>;
/// Each firm's location, CIK, name and number of periods; each period's end, filing day and
/// currency; its lines, one column after another; and each unreadable location with the reason.
type CompanyFacts<'py> = (
    Vec<(usize, String, String, usize)>,
    (Array<'py, i32>, Array<'py, i32>, Vec<String>),
    Array<'py, f64>,
    Vec<(usize, String)>,
);

/// Reads company facts. `Lines::new` says what a line is.
#[pyfunction]
pub fn read_company_facts<'py>(
    py: Python<'py>,
    locations: Vec<Location>,
    lines: Vec<(bool, f64, Vec<String>)>,
    max_bytes: u64,
    job: &Job,
) -> PyResult<CompanyFacts<'py>> {
    let width = lines.len();
    let lines = Lines::new(lines);
    let outcomes = job.run(py, |control| sec::read(&locations, &lines, max_bytes, control))?;

    let n_rows: usize = outcomes.iter().flatten().flatten().map(|firm| firm.ends.len()).sum();
    let mut values = crate::error::try_zeroed::<f64>(n_rows * width)?;
    let (mut firms, mut failures) = (Vec::new(), Vec::new());
    let (mut ends, mut filed, mut currencies) = (Vec::new(), Vec::new(), Vec::new());
    for (location, outcome) in outcomes.into_iter().enumerate() {
        match outcome {
            Ok(Some(firm)) => {
                for (row, period) in (ends.len()..).zip(firm.values.chunks(width)) {
                    period
                        .iter()
                        .enumerate()
                        .for_each(|(line, &x)| values[line * n_rows + row] = x);
                }
                firms.push((location, firm.cik, firm.name, firm.ends.len()));
                ends.extend(firm.ends);
                filed.extend(firm.filed);
                currencies.extend(firm.currencies);
            }
            Ok(None) => {}
            Err(Error::Invalid(reason)) => failures.push((location, reason)),
            Err(error) => return Err(error.into()),
        }
    }
    let periods = (PyArray1::from_vec(py, ends), PyArray1::from_vec(py, filed), currencies);
    Ok((firms, periods, PyArray1::from_vec(py, values), failures))
}
