//! The portfolio: which search each lane runs at each attempt.

use super::guide::Features;
use super::slide::{Motion, Slide};
use super::tune;

/// How a search ranks states.
#[derive(Clone, Copy)]
pub struct Style {
    /// What each feature adds to a state's score.
    pub weights: Features,
    /// A bit for each feature that has an advisor.
    pub advisors: u8,
    /// Scores get up to this mask of noise, from the seed.
    pub noise: u32,
    pub seed: u32,
    pub tunes: [i32; 16],
}

impl Style {
    #[inline(always)]
    pub fn score(&self, features: &Features, slide: Slide) -> u32 {
        let sum = (0..8)
            .fold(0_i32, |sum, at| sum.wrapping_add(features[at].wrapping_mul(self.weights[at])));
        let mixed = ((u32::from(slide.from) << 16 | u32::from(slide.to)) ^ self.seed)
            .wrapping_mul(0x9e37_79b1);
        (sum as u32).wrapping_add(1 << 24).wrapping_add(mixed >> 16 & self.noise)
    }
}

/// One attempt of a lane.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub motion: Motion,
    pub style: Style,
    /// How to search for a plan, if it follows one: the style, and the quota in percent.
    pub planning: Option<(Style, u32)>,
    /// The states that it may spend.
    pub states: u64,
}

impl Attempt {
    pub fn new(lane: usize, number: u32, can_pull: bool) -> Self {
        let mut rng = fastrand::Rng::with_seed(
            (lane as u64) << 32 | u64::from(number) | (tune(3, 0) as u64) << 40,
        );
        let t = |base: usize, d: &[i32]| -> Vec<i32> {
            d.iter().enumerate().map(|(i, &d)| tune(base + i, d)).collect()
        };
        let kind = if tune(4, 8) == 1 { tune(5, 0) } else { [0, 2, 1, 0, 3, 0, 0, 0][lane] };
        let tunes = t(30, &[1, 1, 1, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0]).try_into().unwrap();
        let weights = if kind & 1 == 0 {
            t(10, &[65536, 131072, 8192, 1024, 2048, 64, 0, 0])
        } else {
            t(10, &[65536, 0, 8192, 1024, 0, 64, 0, 16])
        };
        let style = Style {
            weights: weights.try_into().unwrap(),
            advisors: tune(18, if kind & 1 == 0 { 0b0011_1111 } else { 0b1010_1101 }) as u8,
            noise: tune(19, 15) as u32,
            seed: rng.u32(..),
            tunes,
        };
        let tunes = t(50, &[1, 1, 1, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0]).try_into().unwrap();
        let planning = Style {
            weights: t(20, &[65536, 0, 8192, 0, 0, 0, 0, 16]).try_into().unwrap(),
            advisors: tune(28, 0b0101) as u8,
            noise: tune(29, 31) as u32,
            seed: rng.u32(..),
            tunes,
        };
        let percent = if number == 0 && lane == 0 { tune(6, 50) as u32 } else { rng.u32(10..90) };
        Self {
            motion: if kind & 2 != 0 && can_pull { Motion::Pull } else { Motion::Push },
            style,
            planning: (kind & 1 == 0).then_some((planning, percent)),
            states: (tune(7, 300_000) as u64) << (number / tune(8, 2) as u32).min(30),
        }
    }
}
