//! Picks the instruction set at run time: a default x86-64 build has neither POPCNT nor AVX2.

/// Runs `kernel`, compiled for the best instruction set that this CPU has.
///
/// Only code that is inlined into the closure gains, so mark the closure and its callees
/// `#[inline(always)]`. Results never depend on the choice.
#[inline(always)]
#[allow(unsafe_code)]
pub fn tuned<R>(kernel: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn modern<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        use std::arch::is_x86_feature_detected as has;
        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt") {
            // SAFETY: the CPU has each feature that `modern` is compiled for.
            return unsafe { modern(kernel) };
        }
    }
    kernel()
}
