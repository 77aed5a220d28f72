//! Bindings of the index of firm by time.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::panel::{self, Index};

type Given<'py> = PyReadonlyArray1<'py, i64>;
type Found<'py> = Bound<'py, PyArray1<i64>>;

/// The fields of Python's `Panel`.
#[derive(FromPyObject)]
struct GivenPanel<'py> {
    starts: Given<'py>,
    order: Given<'py>,
    days: Given<'py>,
}

impl GivenPanel<'_> {
    fn index(&self) -> PyResult<Index<'_>> {
        let (starts, order) = (self.starts.as_slice()?, self.order.as_slice()?);
        Ok(Index { starts, order, days: self.days.as_slice()? })
    }
}

/// The arrays `starts`, `order` and `days`.
#[pyfunction]
fn panel_sort<'py>(firms: Given<'py>, days: Given<'py>) -> PyResult<[Found<'py>; 3]> {
    let (py, firms, days) = (firms.py(), firms.as_slice()?, days.as_slice()?);
    let sorted = py.detach(|| panel::sort(firms, days))?;
    let arrays = [sorted.starts, sorted.order, sorted.days];
    Ok(arrays.map(|array| PyArray1::from_vec(py, array)))
}

/// The arrays `first` and `today`.
#[pyfunction]
fn panel_pasts<'py>(py: Python<'py>, panel: GivenPanel<'py>) -> PyResult<[Found<'py>; 2]> {
    Ok(panel.index()?.pasts().map(|array| PyArray1::from_vec(py, array)))
}

#[pyfunction]
fn panel_as_of<'py>(
    panel: GivenPanel<'py>,
    firms: Given<'py>,
    days: Given<'py>,
    ends: Option<Given<'py>>,
) -> PyResult<Found<'py>> {
    let (py, firms, days) = (firms.py(), firms.as_slice()?, days.as_slice()?);
    let (index, ends) = (panel.index()?, ends.as_ref().map(|ends| ends.as_slice()).transpose()?);
    Ok(PyArray1::from_vec(py, py.detach(|| index.as_of(firms, days, ends))?))
}

#[pyfunction]
fn panel_after<'py>(
    panel: GivenPanel<'py>,
    firms: Given<'py>,
    days: Given<'py>,
) -> PyResult<Found<'py>> {
    let (py, firms, days) = (firms.py(), firms.as_slice()?, days.as_slice()?);
    let index = panel.index()?;
    Ok(PyArray1::from_vec(py, py.detach(|| index.after(firms, days))?))
}

/// The sums of each row's past, one row after another.
#[pyfunction]
fn panel_past_sums<'py>(
    panel: GivenPanel<'py>,
    first: Given<'py>,
    today: Given<'py>,
    values: PyReadonlyArray2<'py, f64>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (first, today) = (first.as_slice()?, today.as_slice()?);
    let (py, order, values) = (values.py(), panel.order.as_slice()?, values.as_array());
    Ok(PyArray1::from_vec(py, py.detach(|| panel::past_sums(order, first, today, values))?))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(panel_sort, module)?)?;
    module.add_function(wrap_pyfunction!(panel_pasts, module)?)?;
    module.add_function(wrap_pyfunction!(panel_as_of, module)?)?;
    module.add_function(wrap_pyfunction!(panel_after, module)?)?;
    module.add_function(wrap_pyfunction!(panel_past_sums, module)?)
}
