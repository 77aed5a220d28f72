//! Bindings of the loops under the credit models.

use ndarray::ArrayView2;
use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::job::Job;
use crate::models::{self, Landmarks, Pair, Ranking, Term, Timeline, Weakness};
use crate::{Control, Error, Result, ensure};

type Numbers<'py> = PyReadonlyArray1<'py, f64>;
type Positions<'py> = PyReadonlyArray1<'py, i64>;
type Matrix<'py> = PyReadonlyArray2<'py, f64>;
type Table<'py> = PyResult<Bound<'py, PyArray2<f64>>>;

/// Work on up to this many cells is over before a pool would have woken.
const FEW_CELLS: usize = 1 << 14;
/// On one thread a pool only serves to answer Ctrl-C, which can wait for this many.
const BRIEF_CELLS: usize = 1 << 22;

/// Runs `work`, which goes over about so many `cells`, and gives its result this `shape`.
fn table<'py>(
    py: Python<'py>,
    job: &Job,
    cells: usize,
    shape: [usize; 2],
    work: impl FnOnce(&Control) -> Result<Vec<f64>> + Send,
) -> Table<'py> {
    let values = match cells {
        ..=FEW_CELLS => work(&Control::default())?,
        ..=BRIEF_CELLS if job.threads == 1 => py.detach(|| work(&Control::default()))?,
        _ => job.run(py, work)?,
    };
    values.into_pyarray(py).reshape(shape)
}

fn numbers(array: &Numbers) -> Vec<f64> {
    array.as_array().to_vec()
}

fn positions(array: &Positions) -> Result<Vec<usize>> {
    let negative = |_| Error::Invalid("a position is negative".into());
    array.as_array().iter().map(|&position| position.try_into().map_err(negative)).collect()
}

/// The fields of Python's `Pairs`.
#[derive(FromPyObject)]
struct GivenPairs<'py> {
    kinds: Positions<'py>,
    left: Positions<'py>,
    right: Positions<'py>,
    units: Numbers<'py>,
}

impl GivenPairs<'_> {
    fn read(&self) -> Result<(Vec<Pair>, Vec<f64>)> {
        let sides = positions(&self.left)?.into_iter().zip(positions(&self.right)?);
        let pairs = (positions(&self.kinds)?.into_iter().zip(sides))
            .map(|(kind, (left, right))| Ok(Pair { operation: kind.try_into()?, left, right }));
        Ok((pairs.collect::<Result<_>>()?, numbers(&self.units)))
    }
}

/// The fields of Python's `Panel`.
#[derive(FromPyObject)]
struct GivenTimeline<'py> {
    order: Positions<'py>,
    first: Positions<'py>,
    today: Positions<'py>,
    days: Positions<'py>,
}

impl GivenTimeline<'_> {
    fn read(&self) -> Result<Timeline> {
        let (first, today) = (positions(&self.first)?, positions(&self.today)?);
        Timeline::new(positions(&self.order)?, first, today, self.days.as_array().to_vec())
    }
}

/// The fields of Python's `Terms`, where a gate of -1 is none.
#[derive(FromPyObject)]
struct GivenTerms<'py> {
    features: Positions<'py>,
    lows: Numbers<'py>,
    highs: Numbers<'py>,
    gates: Positions<'py>,
}

impl GivenTerms<'_> {
    fn read(&self) -> Result<Vec<Term>> {
        let limits = numbers(&self.lows).into_iter().zip(numbers(&self.highs));
        let gates = self.gates.as_array().into_iter().map(|&gate| gate.try_into().ok());
        let fields = positions(&self.features)?.into_iter().zip(limits).zip(gates);
        Ok(fields.map(|((feature, (low, high)), gate)| Term { feature, low, high, gate }).collect())
    }
}

/// The fields of Python's `Landmarks`, where a stretch of 0 leaves a feature out.
#[derive(FromPyObject)]
struct GivenLandmarks<'py> {
    stretch: Numbers<'py>,
    points: Matrix<'py>,
    gamma: f64,
    whitener: Matrix<'py>,
}

impl GivenLandmarks<'_> {
    fn read(&self) -> Landmarks<'_> {
        let stretches = numbers(&self.stretch).into_iter().enumerate();
        Landmarks {
            seen: stretches.filter(|&(_, stretch)| stretch != 0.0).collect(),
            points: self.points.as_array(),
            gamma: self.gamma,
            whitener: self.whitener.as_array(),
        }
    }
}

fn view<'a, 'py>(matrix: &'a Matrix<'py>) -> (Python<'py>, ArrayView2<'a, f64>) {
    (matrix.py(), matrix.as_array())
}

#[pyfunction]
fn derive_pairs<'py>(values: Matrix<'py>, pairs: GivenPairs, job: &Job) -> Table<'py> {
    let ((py, values), (pairs, units)) = (view(&values), pairs.read()?);
    let shape = [values.nrows(), pairs.len()];
    table(py, job, shape[0] * shape[1], shape, |c| models::derive(values, &units, &pairs, c))
}

#[pyfunction]
fn match_pairs<'py>(
    values: Matrix<'py>,
    pairs: GivenPairs,
    roots: Numbers,
    targets: Matrix,
    job: &Job,
) -> Table<'py> {
    let ((py, values), (pairs, units)) = (view(&values), pairs.read()?);
    let (roots, targets) = (numbers(&roots), targets.as_array());
    table(py, job, values.nrows() * pairs.len(), [pairs.len(), targets.ncols() + 1], |control| {
        models::match_pairs(values, &units, &pairs, &roots, targets, control)
    })
}

/// Column `j` has the `knots` and `ranks` from `starts[j]` to `starts[j + 1]`.
#[pyfunction]
fn rank_scores<'py>(
    ratios: Matrix<'py>,
    knots: Numbers,
    ranks: Numbers,
    starts: Positions,
    tail: Option<f64>,
    job: &Job,
) -> Table<'py> {
    let ((py, ratios), starts) = (view(&ratios), positions(&starts)?);
    let (knots, ranks) = (knots.as_slice()?, ranks.as_slice()?);
    ensure!(
        starts.is_sorted() && starts.last() == Some(&knots.len()) && ranks.len() == knots.len(),
        "the rankings do not fit together"
    );
    let spans = starts.windows(2).map(|ends| ends[0]..ends[1]);
    let rankings: Vec<_> =
        spans.map(|span| Ranking { knots: &knots[span.clone()], ranks: &ranks[span] }).collect();
    let shape = ratios.dim().into();
    table(py, job, ratios.len(), shape, |control| {
        models::rank_scores(ratios, &rankings, tail, control)
    })
}

/// The fields of Python's `Weakness` that an estimate needs.
#[derive(FromPyObject)]
struct GivenWeakness<'py> {
    levels: Matrix<'py>,
    correlations: Matrix<'py>,
    leans: Numbers<'py>,
    market_value: Option<usize>,
    of_market_value: Positions<'py>,
}

/// `rules` holds the scores of the levels, the later lean, the weakest score and what is related.
#[pyfunction]
fn estimate_gaps<'py>(
    scores: Matrix<'py>,
    last: Matrix,
    given: GivenWeakness,
    rules: (Numbers, f64, f64, f64),
    job: &Job,
) -> Table<'py> {
    let ((py, scores), last, leans) = (view(&scores), last.as_array(), numbers(&given.leans));
    let weakness = Weakness {
        scores: rules.0.as_slice()?,
        levels: given.levels.as_array(),
        correlations: given.correlations.as_array(),
        leans: &leans,
        market_value: given.market_value,
        of_market_value: &positions(&given.of_market_value)?,
        later_lean: rules.1,
        weakest: rules.2,
        related: rules.3,
    };
    table(py, job, scores.len(), scores.dim().into(), |c| weakness.fill(scores, last, c))
}

#[pyfunction]
fn carry_forward<'py>(values: Matrix<'py>, timeline: GivenTimeline, job: &Job) -> Table<'py> {
    let ((py, values), timeline) = (view(&values), timeline.read()?);
    table(py, job, values.len(), values.dim().into(), |c| timeline.carry_forward(values, c))
}

#[pyfunction]
fn past_ranks<'py>(values: Matrix<'py>, timeline: GivenTimeline, job: &Job) -> Table<'py> {
    let ((py, values), timeline) = (view(&values), timeline.read()?);
    table(py, job, values.len(), values.dim().into(), |c| timeline.past_ranks(values, c))
}

#[pyfunction]
fn past_summaries<'py>(
    scores: Matrix<'py>,
    timeline: GivenTimeline,
    wanted: Positions,
    recent_days: i64,
    spare: usize,
    job: &Job,
) -> Table<'py> {
    let ((py, scores), timeline, wanted) = (view(&scores), timeline.read()?, positions(&wanted)?);
    table(py, job, scores.len(), [wanted.len(), 4 * scores.ncols() + spare], |control| {
        timeline.summaries(scores, &wanted, recent_days, spare, control)
    })
}

#[pyfunction]
fn term_sums<'py>(x: Matrix<'py>, terms: GivenTerms, weights: Matrix, job: &Job) -> Table<'py> {
    let ((py, x), terms, weights) = (view(&x), terms.read()?, weights.as_array());
    let shape = [x.nrows(), weights.ncols()];
    table(py, job, x.nrows() * terms.len(), shape, |c| models::term_sums(x, &terms, weights, c))
}

#[pyfunction]
fn term_parts<'py>(
    x: Matrix<'py>,
    terms: GivenTerms,
    weights: Numbers,
    centre: Numbers,
    job: &Job,
) -> Table<'py> {
    let ((py, x), terms) = (view(&x), terms.read()?);
    let (weights, centre) = (numbers(&weights), centre.as_array());
    table(py, job, x.nrows() * terms.len(), x.dim().into(), |control| {
        models::term_parts(x, &terms, &weights, centre, control)
    })
}

#[pyfunction]
fn landmark_whitener<'py>(points: Matrix<'py>, gamma: f64, job: &Job) -> Table<'py> {
    let (py, points) = view(&points);
    let count = points.nrows();
    table(py, job, count * count, [count, count], |_| models::whitener(points, gamma))
}

#[pyfunction]
fn cross_products<'py>(
    x: Matrix<'py>,
    terms: GivenTerms,
    landmarks: Option<GivenLandmarks>,
    y: Numbers,
    weights: Numbers,
    job: &Job,
) -> Table<'py> {
    let ((py, x), terms, y, weights) = (view(&x), terms.read()?, numbers(&y), numbers(&weights));
    let landmarks = landmarks.as_ref().map(GivenLandmarks::read);
    let width = terms.len() + landmarks.as_ref().map_or(0, |given| given.points.nrows()) + 2;
    table(py, job, x.nrows() * width, [width, width - 2], |control| {
        models::cross_products(x, &terms, landmarks.as_ref(), &y, &weights, control)
    })
}

#[pyfunction]
fn ridge_path<'py>(
    gram: Matrix<'py>,
    moments: Numbers,
    scales: Numbers,
    signs: PyReadonlyArray1<i8>,
    penalties: Vec<f64>,
    job: &Job,
) -> Table<'py> {
    let ((py, gram), signs) = (view(&gram), signs.as_array().to_vec());
    let (moments, scales) = (numbers(&moments), numbers(&scales));
    let used = scales.iter().filter(|&&scale| scale != 0.0).count();
    table(py, job, used * used, [penalties.len(), moments.len()], |control| {
        models::ridge_path(gram, &moments, &scales, &signs, &penalties, control)
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(derive_pairs, module)?)?;
    module.add_function(wrap_pyfunction!(match_pairs, module)?)?;
    module.add_function(wrap_pyfunction!(rank_scores, module)?)?;
    module.add_function(wrap_pyfunction!(estimate_gaps, module)?)?;
    module.add_function(wrap_pyfunction!(carry_forward, module)?)?;
    module.add_function(wrap_pyfunction!(past_ranks, module)?)?;
    module.add_function(wrap_pyfunction!(past_summaries, module)?)?;
    module.add_function(wrap_pyfunction!(term_sums, module)?)?;
    module.add_function(wrap_pyfunction!(term_parts, module)?)?;
    module.add_function(wrap_pyfunction!(landmark_whitener, module)?)?;
    module.add_function(wrap_pyfunction!(cross_products, module)?)?;
    module.add_function(wrap_pyfunction!(ridge_path, module)?)
}
