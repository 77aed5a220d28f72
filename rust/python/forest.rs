//! Bindings for the forest.

use numpy::{
    Element, IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};

use super::job::Job;
use crate::forest::{self, Arrays, Column, Importance, Rule, Settings, Target};
use crate::{Result, ensure};

/// Up to this many rows times trees, prediction is over before a pool would have woken.
const FEW_WALKS: usize = 4096;

#[derive(FromPyObject)]
enum Matrix<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
}

/// Evaluates `$body` with `$view` bound to the matrix, whichever number type it has.
macro_rules! with_view {
    ($matrix:expr, |$view:ident| $body:expr) => {
        match &$matrix {
            Matrix::Double(array) => {
                let $view = array.as_array();
                $body
            }
            Matrix::Single(array) => {
                let $view = array.as_array();
                $body
            }
        }
    };
}

fn matrix(py: Python<'_>, values: Vec<f64>, columns: usize) -> PyResult<Bound<'_, PyArray2<f64>>> {
    let rows = values.len() / columns;
    values.into_pyarray(py).reshape([rows, columns])
}

/// Mean, deviation and score, one row each.
fn importance_rows(py: Python<'_>, importance: Importance) -> PyResult<Bound<'_, PyArray2<f64>>> {
    let Importance { mean, deviation, score, .. } = importance;
    Ok(PyArray2::from_vec2(py, &[mean, deviation, score])?)
}

fn settings(given: &Bound<'_, PyDict>) -> PyResult<Settings> {
    let get = |key: &str| given.as_any().get_item(key);
    Ok(Settings {
        trees: get("trees")?.extract()?,
        rule: match get("rule")?.extract::<String>()?.as_str() {
            "cart" => Rule::Cart,
            "curvature" => Rule::Curvature,
            "interaction" => Rule::Interaction,
            other => {
                return Err(PyValueError::new_err(format!("unknown split rule {other:?}")));
            }
        },
        alpha: get("alpha")?.extract()?,
        as_published: get("as_published")?.extract()?,
        max_features: get("max_features")?.extract()?,
        max_depth: get("max_depth")?.extract()?,
        min_leaf: get("min_leaf")?.extract()?,
        bootstrap: get("bootstrap")?.extract()?,
        max_rows_per_group: get("max_rows_per_group")?.extract()?,
        ordinal: get("ordinal")?.extract()?,
        seed: get("seed")?.extract()?,
    })
}

/// The training set, as attributes of a Python object.
#[derive(FromPyObject)]
struct Input<'py> {
    x: Matrix<'py>,
    categorical: Vec<bool>,
    directions: Vec<i8>,
    labels: PyReadonlyArray1<'py, u32>,
    classes: usize,
    row_weights: Option<PyReadonlyArray1<'py, f64>>,
    class_weights: Option<PyReadonlyArray1<'py, f64>>,
    groups: Option<PyReadonlyArray1<'py, u32>>,
}

impl Input<'_> {
    /// Bins the input and runs `work` on it, as one job.
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        job: &Job,
        work: impl FnOnce(&forest::TrainingSet, &crate::Control) -> Result<T> + Send,
    ) -> PyResult<T> {
        ensure!(self.categorical.len() == self.directions.len(), "expected one direction a column");
        let columns = self.categorical.iter().zip(&self.directions);
        let columns =
            columns.map(|(&categorical, &direction)| Column { categorical, direction }).collect();
        let target = Target {
            labels: self.labels.as_slice()?,
            classes: self.classes,
            row_weights: self.row_weights.as_ref().map(|a| a.as_slice()).transpose()?,
            class_weights: self.class_weights.as_ref().map(|a| a.as_slice()).transpose()?,
            groups: self.groups.as_ref().map(|a| a.as_slice()).transpose()?,
        };
        with_view!(self.x, |x| job.run(py, |control| {
            work(&forest::TrainingSet::new(x, columns, target, control)?, control)
        }))
    }
}

type Table<'py> = Bound<'py, PyArray2<f64>>;

/// The trees, the out-of-bag probabilities, and the importances of each grouping of columns.
#[pyfunction]
fn fit_forest<'py>(
    py: Python<'py>,
    input: Input<'py>,
    parameters: &Bound<'py, PyDict>,
    groupings: Vec<Vec<u32>>,
    job: &Job,
) -> PyResult<(Trees, Table<'py>, Vec<Table<'py>>)> {
    let settings = settings(parameters)?;
    let fitted = input
        .run(py, job, |training, control| forest::fit(training, &settings, &groupings, control))?;
    let importances =
        fitted.importances.into_iter().map(|importance| importance_rows(py, importance));
    let out_of_bag = matrix(py, fitted.out_of_bag, input.classes)?;
    Ok((Trees(fitted.trees), out_of_bag, importances.collect::<PyResult<_>>()?))
}

/// The columns' importances, and each tree's rises in error, without keeping the trees.
#[pyfunction]
fn forest_importances<'py>(
    py: Python<'py>,
    input: Input<'py>,
    parameters: &Bound<'py, PyDict>,
    job: &Job,
) -> PyResult<(Table<'py>, Table<'py>)> {
    let settings = settings(parameters)?;
    let mut importance = input
        .run(py, job, |training, control| forest::importances(training, &settings, control))?;
    let by_tree = matrix(py, std::mem::take(&mut importance.by_tree), importance.mean.len())?;
    Ok((importance_rows(py, importance)?, by_tree))
}

/// The columns' scores in each refit on a shuffled target, from `start` to `stop`.
#[pyfunction]
fn null_scores<'py>(
    py: Python<'py>,
    input: Input<'py>,
    parameters: &Bound<'py, PyDict>,
    start: u32,
    stop: u32,
    job: &Job,
) -> PyResult<Table<'py>> {
    let settings = settings(parameters)?;
    let scores = input.run(py, job, |training, control| {
        forest::null_scores(training, &settings, start..stop, control)
    })?;
    matrix(py, scores.concat(), input.directions.len())
}

#[pyfunction]
fn log_p_value(statistic: f64, df: u16) -> f64 {
    forest::log_p_value(statistic, df.into())
}

/// A fitted ensemble of trees, whose output is the mean of their leaves.
#[pyclass(frozen, module = "creditrs._core")]
pub struct Trees(pub(super) forest::Trees);

fn read<T: Element + Clone>(arrays: &Bound<'_, PyDict>, name: &str) -> PyResult<Vec<T>> {
    let array = arrays.get_item(name)?.and_then(|array| array.cast_into::<PyArray1<T>>().ok());
    let missing =
        || PyValueError::new_err(format!("the trees are damaged: no proper array {name:?}"));
    Ok(array.ok_or_else(missing)?.to_owned_array().to_vec())
}

/// Names the fields of `Arrays` once, for both directions.
macro_rules! array_conversions {
    ($($field:ident),+) => {
        fn from_dict(dict: &Bound<'_, PyDict>) -> PyResult<Arrays> {
            Ok(Arrays { $($field: read(dict, stringify!($field))?),+ })
        }

        fn to_dict(py: Python<'_>, arrays: Arrays) -> PyResult<Bound<'_, PyDict>> {
            let dict = PyDict::new(py);
            $(dict.set_item(stringify!($field), arrays.$field.into_pyarray(py))?;)+
            Ok(dict)
        }
    };
}

array_conversions!(
    edge_counts,
    edges,
    split_counts,
    children,
    columns,
    kinds,
    left_bins,
    subsets,
    values,
    covers
);

#[pymethods]
impl Trees {
    #[classmethod]
    fn from_arrays(_class: &Bound<'_, PyType>, arrays: &Bound<'_, PyDict>) -> PyResult<Self> {
        Ok(Self(forest::Trees::from_arrays(&from_dict(arrays)?)?))
    }

    fn to_arrays<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        to_dict(py, self.0.to_arrays())
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyDict>,))> {
        Ok((py.get_type::<Self>().getattr("from_arrays")?, (self.to_arrays(py)?,)))
    }

    fn __len__(&self) -> usize {
        self.0.count()
    }

    fn split_counts<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        self.0.split_counts().into_pyarray(py)
    }

    fn predict<'py>(&self, py: Python<'py>, x: Matrix<'py>, job: &Job) -> PyResult<Table<'py>> {
        let values = with_view!(x, |x| match x.nrows().saturating_mul(self.0.count()) {
            ..=FEW_WALKS => self.0.predict_here(x)?,
            _ => job.run(py, |control| self.0.predict(x, control))?,
        });
        matrix(py, values, self.0.outputs())
    }

    fn shap_values<'py>(
        &self,
        py: Python<'py>,
        x: Matrix<'py>,
        weights: Vec<f64>,
        job: &Job,
    ) -> PyResult<(f64, Table<'py>)> {
        let (base, values) =
            with_view!(x, |x| job.run(py, |control| self.0.shapley(x, &weights, control)))?;
        Ok((base, matrix(py, values, self.0.width())?))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Trees>()?;
    module.add_function(wrap_pyfunction!(fit_forest, module)?)?;
    module.add_function(wrap_pyfunction!(forest_importances, module)?)?;
    module.add_function(wrap_pyfunction!(null_scores, module)?)?;
    module.add_function(wrap_pyfunction!(log_p_value, module)?)
}
