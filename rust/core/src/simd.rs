//! The choice of instruction set, and the vector functions that `fearless_simd` lacks.
//!
//! Kernels are generic over the vector type, are marked `#[inline(always)]`, and are entered through
//! `fearless_simd::dispatch!` with an [`Isa`].

/// An instruction set. In this crate a *level* is a log2 ratio.
pub use fearless_simd::Level as Isa;
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

pub const LANES: usize = 16;
/// A vector in memory.
pub type Row = [f32; LANES];

#[inline(always)]
pub fn load<S: Simd>(simd: S, row: &Row) -> f32x16<S> {
    f32x16::load_array_ref(simd, row)
}

/// The instruction sets that this CPU runs, by name, the best first.
pub fn levels() -> Vec<(&'static str, Isa)> {
    let best = Isa::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let found = [
        best.as_avx512().map(|simd| ("avx512", simd.level())),
        best.as_avx2().map(|simd| ("avx2", simd.level())),
        best.as_sse4_2().map(|simd| ("sse4.2", simd.level())),
    ];
    #[cfg(target_arch = "aarch64")]
    let found = [best.as_neon().map(|simd| ("neon", simd.level()))];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
    let found = [None];
    found.into_iter().flatten().chain([("portable", Isa::baseline())]).collect()
}

/// A vector of `f32` lanes, of any width.
pub trait Floats<S: Simd>: SimdFloat<S, Element = f32, Bits: SimdInt<S, Element = u32>> {}
impl<S: Simd, V: SimdFloat<S, Element = f32, Bits: SimdInt<S, Element = u32>>> Floats<S> for V {}

/// 2ˣ for x ≤ 126, to a relative error of 2e-7; exactly 0 from x ≈ −80 down.
///
/// Cutting off so early keeps products with probabilities clear of slow subnormal numbers.
#[inline(always)]
pub fn exp2<S: Simd, V: Floats<S>>(simd: S, x: V) -> V {
    // Adding 1.5·2²³ rounds to a whole number and leaves it in the low bits.
    const ROUND: f32 = 12_582_912.0;
    let shifted = x + ROUND;
    let fraction = x - (shifted - ROUND);
    let mut power = V::splat(simd, 1.327_647_2e-3);
    for coefficient in [9.675_541e-3, 5.550_713e-2, 0.240_221_2, 0.693_146_97, 1.000_000_1] {
        power = power.mul_add(fraction, coefficient);
    }
    let scaled: V = (power.bitcast::<V::Bits>() + (shifted.bitcast::<V::Bits>() << 23)).bitcast();
    x.simd_gt(-80.0).select(scaled, V::splat(simd, 0.0))
}

/// log₂x for a positive, normal x, to an error of 2e-7 or that share of the result.
#[inline(always)]
pub fn log2<S: Simd, V: Floats<S>>(simd: S, x: V) -> V {
    // x = 2ⁿm with m from √½ to √2, and ln m = 2 atanh((m − 1)/(m + 1)).
    const ROOT_HALF: u32 = 0x3f35_04f3;
    let shifted = x.bitcast::<V::Bits>() + (1_f32.to_bits() - ROOT_HALF);
    let mantissa: V = ((shifted & 0x007f_ffff) + ROOT_HALF).bitcast();
    // A whole number in the low bits of 2²³ reads as 2²³ plus that number.
    let exponent: V = ((shifted >> 23) | 8_388_608_f32.to_bits()).bitcast();
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let mut series = V::splat(simd, 0.431_718);
    for coefficient in [0.576_715_2, 0.961_798_84, 2.885_39] {
        series = series.mul_add(ratio * ratio, coefficient);
    }
    series.mul_add(ratio, exponent - 8_388_735.0)
}

#[cfg(test)]
mod tests {
    use fearless_simd::{dispatch, f32x8};

    use super::*;

    #[test]
    fn log2_matches_the_scalar_function_at_every_level() {
        for (name, level) in levels() {
            for x in (-12_000..12_000).map(|i| (i as f32 / 100.0).exp2()) {
                let got = dispatch!(level, simd => log2(simd, f32x8::splat(simd, x))[0]);
                assert!(
                    (got - x.log2()).abs() < 3e-7 * x.log2().abs().max(1.0),
                    "{name}: log2 {x} gave {got}"
                );
            }
        }
    }

    #[test]
    fn exp2_matches_the_scalar_function_at_every_level() {
        for (name, isa) in levels() {
            for x in (-7_900..12_500).map(|i| i as f32 / 100.0) {
                let got = dispatch!(isa, simd => exp2(simd, f32x8::splat(simd, x))[0]);
                assert!((got / x.exp2() - 1.0).abs() < 4e-7, "{name}: 2^{x} gave {got}");
            }
            for x in [-81.0, -1e30, f32::NEG_INFINITY] {
                assert_eq!(dispatch!(isa, simd => exp2(simd, f32x8::splat(simd, x))[0]), 0.0);
            }
        }
    }
}
