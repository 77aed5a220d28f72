//! The choice of vector instructions, made at run time so that one wheel serves every CPU.

use std::sync::LazyLock;

use fearless_simd::Level;
use pulp::Arch;

/// The instruction sets that this CPU runs, from portable code to the widest vectors.
pub fn available() -> Vec<Arch> {
    #[cfg(target_arch = "x86_64")]
    let vector = [pulp::x86::V3::try_new().map(Arch::V3), pulp::x86::V4::try_new().map(Arch::V4)];
    #[cfg(not(target_arch = "x86_64"))]
    let vector = [Some(Arch::new())];
    [Arch::Scalar].into_iter().chain(vector.into_iter().flatten()).collect()
}

/// The widest instruction set, unless `CREDITRS_SIMD` caps it at `portable` or `avx2`.
pub fn arch() -> Arch {
    static CHOSEN: LazyLock<Arch> = LazyLock::new(|| {
        let sets = available();
        let cap = match std::env::var("CREDITRS_SIMD").as_deref() {
            Ok("portable") => 0,
            Ok("avx2") => 1,
            _ => usize::MAX,
        };
        sets[cap.min(sets.len() - 1)]
    });
    *CHOSEN
}

/// As `arch`, for the forest, whose byte compares and population counts pulp does not offer.
pub fn level() -> Level {
    let widest = Level::new();
    match arch() {
        Arch::Scalar => Level::baseline(),
        #[cfg(target_arch = "x86_64")]
        Arch::V3(_) => widest.as_avx2().map_or(widest, fearless_simd::Simd::level),
        _ => widest,
    }
}

/// Asks for memory that will be read soon.
#[inline(always)]
pub(crate) fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, and it is only a hint, valid for any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(_address.cast());
    }
}

/// The `FnOnce` bound matters: other closures reach pulp through a shim that is not inlined.
pub(crate) fn enter<S: pulp::Simd, T>(simd: S, body: impl FnOnce() -> T) -> T {
    simd.vectorize(body)
}

/// Compiles a block once for each instruction set, and runs the one that an `Arch` names.
macro_rules! vectorized {
    ($arch:expr, |$simd:ident| $body:expr) => {
        match $arch {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4($simd) => vectorized!(@in $simd, $body),
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3($simd) => vectorized!(@in $simd, $body),
            _ => {
                let $simd = pulp::Scalar;
                vectorized!(@in $simd, $body)
            }
        }
    };
    (@in $simd:ident, $body:expr) => {
        $crate::simd::enter($simd, #[inline(always)] || $body)
    };
}
pub(crate) use vectorized;
