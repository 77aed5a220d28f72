//! The ways in which the core declines or abandons work.

/// Why a call gave no result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The data or a parameter is unusable. The message names the cause and the remedy.
    #[error("{0}")]
    Invalid(String),
    /// An allocation of this many bytes was refused.
    #[error("cannot allocate {:.1} GB; use fewer rows or free some memory", *.0 as f64 / 1e9)]
    OutOfMemory(usize),
    /// The caller asked the work to stop.
    #[error("interrupted")]
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Returns `Error::Invalid` with a formatted message unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)).into());
        }
    };
}

/// A zeroed vector, or an error where `vec!` would abort the interpreter.
pub fn try_zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len)
        .map_err(|()| Error::OutOfMemory(len.saturating_mul(size_of::<T>())))
}
