//! Arithmetic that becomes the vector code of whichever instruction set it is inlined in.

use pulp::Simd;

/// `exp(x)` for `x <= 0`, to 14 digits. Below 1e-30 it is 0, which keeps products from going subnormal.
#[inline(always)]
pub fn exp_negative(x: f64) -> f64 {
    // Adding this leaves the nearest whole number in the low bits.
    const ROUND: f64 = 1.5 * (1u64 << 52) as f64;
    const TAYLOR: [f64; 12] = {
        let (mut terms, mut k) = ([1.0; 12], 1);
        while k < 12 {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    let shifted = x * std::f64::consts::LOG2_E + ROUND;
    let r = x - (shifted - ROUND) * std::f64::consts::LN_2;
    let r2 = r * r;
    let r4 = r2 * r2;
    let cubic = |k: usize| TAYLOR[k] + TAYLOR[k + 1] * r + (TAYLOR[k + 2] + TAYLOR[k + 3] * r) * r2;
    let series = cubic(0) + (cubic(4) + cubic(8) * r4) * r4;
    let value = f64::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 52));
    if x > -69.0 { value } else { 0.0 }
}

/// `2^x` for `x` up to about 0, to 7 digits. Below 1e-12, and for NaN, it is 0.
#[inline(always)]
pub fn exp2_single<S: Simd>(_: S, x: f32) -> f32 {
    const ROUND: f32 = 1.5 * (1 << 23) as f32;
    const TAYLOR: [f32; 8] = {
        let (mut terms, mut k) = ([1.0; 8], 1);
        while k < 8 {
            terms[k] = terms[k - 1] * std::f32::consts::LN_2 / k as f32;
            k += 1;
        }
        terms
    };
    let shifted = x + ROUND;
    let r = x - (shifted - ROUND);
    let mut series = TAYLOR[7];
    for k in (0..7).rev() {
        // Without the instruction, a fused product is a slow call.
        series = if S::IS_SCALAR { series * r + TAYLOR[k] } else { series.mul_add(r, TAYLOR[k]) };
    }
    let value = f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23));
    if x > -40.0 { value } else { 0.0 }
}

/// `ln(1 + x)` for `x` in [0, 1], to 14 digits, as twice an inverse hyperbolic tangent.
#[inline(always)]
pub fn ln_1p_unit(x: f64) -> f64 {
    let z = x / (2.0 + x);
    let mut series = 0.0;
    for k in (0..14).rev() {
        series = series * (z * z) + 2.0 / f64::from(2 * k + 1);
    }
    z * series
}

#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (S::as_simd_f64s(a), S::as_simd_f64s(b));
    let mut sum = simd.splat_f64s(0.0);
    for (&a, &b) in a.iter().zip(b) {
        sum = simd.mul_add_e_f64s(a, b, sum);
    }
    simd.reduce_sum_f64s(sum) + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// `y += factor * x`, for slices of one length.
#[inline(always)]
pub fn add_scaled<S: Simd>(simd: S, y: &mut [f64], factor: f64, x: &[f64]) {
    let ((y, y_rest), (x, x_rest)) = (S::as_mut_simd_f64s(y), S::as_simd_f64s(x));
    for (y, &x) in y.iter_mut().zip(x) {
        *y = simd.mul_add_e_f64s(simd.splat_f64s(factor), x, *y);
    }
    for (y, x) in y_rest.iter_mut().zip(x_rest) {
        *y += factor * x;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ln_matches_the_standard_library() {
        for step in 1..=1000 {
            let x = 0.001 * f64::from(step);
            assert!((ln_1p_unit(x) / x.ln_1p() - 1.0).abs() < 3e-14, "{x}");
        }
    }

    #[test]
    fn single_exp2_matches_the_standard_library() {
        for step in 0..3900u16 {
            let x = -0.01 * f32::from(step);
            let found = f64::from(exp2_single(pulp::Scalar, x));
            assert!((found / f64::from(x).exp2() - 1.0).abs() < 2e-7, "{x}");
        }
        for x in [-41.0, f32::NEG_INFINITY, f32::NAN] {
            assert_eq!(exp2_single(pulp::Scalar, x), 0.0);
        }
    }

    #[test]
    fn exp_matches_the_standard_library() {
        for step in 0..6800 {
            let x = -0.01 * f64::from(step);
            assert!((exp_negative(x) / x.exp() - 1.0).abs() < 3e-14, "{x}");
        }
        assert_eq!(exp_negative(0.0), 1.0);
        assert_eq!(exp_negative(f64::NEG_INFINITY), 0.0);
    }
}
