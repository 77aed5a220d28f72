//! Running core work off the GIL, on pools that we own, while answering Ctrl-C.

use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Control, Result, ensure};

const POLL: Duration = Duration::from_millis(50);
const MAX_THREADS: usize = 1024;
const MAX_IDLE_POOLS: usize = 64;

/// Idle pools, each with the process that made it. Locked only under the GIL, so a fork from
/// Python never copies a held lock.
static IDLE: Mutex<Vec<(u32, ThreadPool)>> = Mutex::new(Vec::new());

/// The cores that this process may use, within its affinity mask and its container's quota.
#[pyfunction]
pub fn usable_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// How one call runs: its thread count, and a `progress(done, total)` callback.
#[pyclass(frozen, module = "creditrs._core")]
pub struct Job {
    #[pyo3(get)]
    pub(super) threads: usize,
    progress: Option<Py<PyAny>>,
}

#[pymethods]
impl Job {
    #[new]
    #[pyo3(signature = (threads, progress=None))]
    fn new(threads: usize, progress: Option<Py<PyAny>>) -> PyResult<Self> {
        ensure!(
            (1..=MAX_THREADS).contains(&threads),
            "n_jobs gives {threads} threads; use 1 to {MAX_THREADS}"
        );
        Ok(Self { threads, progress })
    }
}

impl Job {
    /// Runs `work` on a pool while this thread polls for signals and reports progress.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Control) -> Result<T> + Send,
    ) -> PyResult<T> {
        let pool = take_pool(py, self.threads)?;
        let control = Control::default();
        let outcome = py.detach(|| {
            let (sender, receiver) = mpsc::channel();
            pool.in_place_scope(|scope| {
                let control = &control;
                scope.spawn(move |_| drop(sender.send(work(control))));
                loop {
                    match receiver.recv_timeout(POLL) {
                        Ok(result) => return Ok(result?),
                        // The worker panicked, and the scope is about to pass that on.
                        Err(RecvTimeoutError::Disconnected) => {
                            return Err(PyRuntimeError::new_err("a worker failed"));
                        }
                        Err(RecvTimeoutError::Timeout) => {
                            Python::attach(|py| self.poll(py, control))
                                .inspect_err(|_| control.stop())?;
                        }
                    }
                }
            })
        });
        return_pool(py, pool);
        let value = outcome?;
        self.poll(py, &control)?;
        Ok(value)
    }

    fn poll(&self, py: Python<'_>, control: &Control) -> PyResult<()> {
        py.check_signals()?;
        if let Some(progress) = &self.progress {
            progress.call1(py, control.progress())?;
        }
        Ok(())
    }
}

/// A pool for one call alone, so that calls from several Python threads never queue.
fn take_pool(_gil: Python<'_>, threads: usize) -> PyResult<ThreadPool> {
    let mut idle = IDLE.lock().expect("no panic under this lock");
    let process = std::process::id();
    // A parent's pool has no threads in this process, and dropping it could block.
    idle.extract_if(.., |(owner, _)| *owner != process).for_each(std::mem::forget);
    match idle.iter().rposition(|(_, pool)| pool.current_num_threads() == threads) {
        Some(position) => Ok(idle.remove(position).1),
        None => ThreadPoolBuilder::new().num_threads(threads).build().map_err(|error| {
            PyRuntimeError::new_err(format!(
                "cannot start {threads} threads ({error}); lower n_jobs"
            ))
        }),
    }
}

fn return_pool(_gil: Python<'_>, pool: ThreadPool) {
    let mut idle = IDLE.lock().expect("no panic under this lock");
    if idle.len() == MAX_IDLE_POOLS {
        idle.remove(0);
    }
    idle.push((std::process::id(), pool));
}
