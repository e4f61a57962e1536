//! Which search each member of the portfolio runs at each attempt.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::features::{
    AREAS, ASTRAY, BLOCKS, CIRCUITS, DISTANCE, EXPOSED, Features, STRANDED, TO_GO,
};
use super::rules::Rules;
use crate::board::Board;
use crate::board::SearchDirection::{self, Backward, Forward};
use crate::board::bits::Bits;
use crate::board::geometry::Geometry;
use crate::board::grid::{AnyGrid, with_grid};
use crate::board::macro_move::MacroMove;
use crate::deadlock::on_grid::nearest_steps;

/// How a search ranks states and shares out its time.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Style {
    /// What each feature adds to a state's score.
    pub weights: Features,
    /// A bit for each feature that has an advisor.
    pub advisors: u8,
    /// One more feature that tells cells apart.
    pub axis: Option<usize>,
    /// How much longer a cell waits for each that is better.
    pub patience: u64,
    /// A box blocks another if it costs it more than this many steps.
    pub detour: u16,
    /// The most steps in a macro move.
    pub reach: u16,
    /// Scores get up to this mask of noise, from the seed.
    noise: u32,
    seed: u32,
}

impl Style {
    /// Each feature comes with its weight, and whether it has an advisor.
    fn new(features: &[(usize, i32, bool)], noise: u32, rng: &mut Rng) -> Self {
        let (mut weights, mut advisors) = ([0; 8], 0);
        for &(feature, weight, is_advised) in features {
            weights[feature] = weight;
            advisors |= u8::from(is_advised) << feature;
        }
        Self {
            weights,
            advisors,
            axis: None,
            patience: 16,
            detour: 1000,
            reach: u16::MAX,
            noise,
            seed: rng.u32(..),
        }
    }

    pub fn for_plans(rng: &mut Rng) -> Self {
        Self::new(&[(TO_GO, 1 << 16, true), (AREAS, 1 << 13, true), (DISTANCE, 16, false)], 31, rng)
    }

    fn for_following(rng: &mut Rng) -> Self {
        let features = [
            (STRANDED, 1 << 17, true),
            (TO_GO, 1 << 16, true),
            (AREAS, 1 << 13, true),
            (EXPOSED, 1 << 11, true),
            (CIRCUITS, 1 << 10, true),
            (BLOCKS, 64, true),
        ];
        Self::new(&features, 15, rng)
    }

    fn for_filling(rng: &mut Rng) -> Self {
        let features = [
            (TO_GO, 1 << 16, true),
            (AREAS, 1 << 13, true),
            (CIRCUITS, 1 << 10, true),
            (BLOCKS, 64, true),
            (DISTANCE, 16, true),
        ];
        Self::new(&features, 15, rng)
    }

    /// Under a ceiling, wasted pushes count.
    pub fn count_waste(&mut self) {
        self.weights[DISTANCE] = 1 << 14;
        self.advisors &= !(1 << DISTANCE);
        self.axis = Some(DISTANCE);
    }

    /// No one style suits every level, so later attempts draw theirs by lot.
    fn vary(&mut self, rng: &mut Rng) {
        self.axis =
            [None, None, Some(BLOCKS), Some(BLOCKS), Some(CIRCUITS), Some(ASTRAY)][rng.usize(..6)];
        self.patience = [4, 16, 16, 64][rng.usize(..4)];
        self.detour = [0, 1000][rng.usize(..2)];
        self.noise = [15, 15, 255][rng.usize(..3)];
    }

    /// Draws the boxes to the plan's next square, and keeps them off its later ones. That opens tight goal
    /// rooms, but jams a level whose boxes must first move away, so only long attempts do it.
    fn press_on(&mut self, rng: &mut Rng) {
        self.weights[DISTANCE] = 16;
        self.advisors |= u8::from(rng.bool()) << DISTANCE;
        if rng.bool() {
            self.axis = Some(EXPOSED);
        }
    }

    #[inline(always)]
    pub fn score(&self, features: &Features, macro_move: MacroMove) -> u32 {
        let terms =
            features.iter().zip(self.weights).map(|(value, weight)| value.wrapping_mul(weight));
        let mixed = (macro_move.from.index() << 16 | macro_move.to.index()) as u32 ^ self.seed;
        let noise = mixed.wrapping_mul(0x9e37_79b1) >> 16 & self.noise;
        // The offset keeps a sum that is a little negative in its place.
        (terms.fold(1 << 24, i32::wrapping_add) as u32).wrapping_add(noise)
    }
}

/// The kinds of search.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Macro moves, along a plan.
    Planned,
    /// Macro moves, to the targets in any order.
    Free,
    /// Single steps, to the targets in any order. Its states are the cheapest, which pays where a
    /// small, dense level must be searched almost whole.
    Stepwise,
    /// Single steps that waste the fewest pushes, by a least-cost matching of boxes with targets.
    Thrifty,
    /// The width search, which goes in both directions.
    Width,
}

/// For each member: its direction, its kind, and the states of its first attempt.
/// Fewer members take these in turn, and more members repeat them.
pub const ROLES: [(SearchDirection, Kind, u64); 10] = [
    (Forward, Kind::Planned, 100_000),
    (Backward, Kind::Planned, 100_000),
    (Forward, Kind::Free, 200_000),
    (Forward, Kind::Planned, 30_000),
    (Backward, Kind::Stepwise, 2_000_000),
    (Forward, Kind::Planned, 1_000_000),
    (Backward, Kind::Planned, 500_000),
    (Forward, Kind::Planned, 60_000),
    (Forward, Kind::Stepwise, 2_000_000),
    (Forward, Kind::Thrifty, 600_000),
];

/// The states from which a role's attempts along a plan count as long.
const LONG_ATTEMPT: u64 = 250_000;

/// The mean steps between a box and the nearest target from which a level has *long hauls*.
const LONG_HAUL: u32 = 5;

/// The role as it is played on this level, and its pace. Searches of single steps give way to two width
/// searches, of which one has long to learn and the other soon begins again. Plans are better at long
/// hauls, so there one joins late. Hard levels fall to long forward attempts, so those have the most time of the plans.
fn role(
    number: usize,
    grid: Option<&AnyGrid>,
    board: &Board,
    prefers_plans: bool,
) -> ((SearchDirection, Kind, u64), u64) {
    let Some(grid) = grid else { return (ROLES[number], 1) };
    let (patient, hasty) = ((Forward, Kind::Width, 8_000_000), (Forward, Kind::Width, 800_000));
    let has_long_hauls = || {
        let steps = with_grid!(grid, |grid| {
            let (boxes, player) = (grid.targets(Backward), Bits::only(grid.bit(board.player())));
            nearest_steps(grid, Forward, boxes, grid.flood(player, grid.floor - boxes))
        });
        !matches!(grid, AnyGrid::Small(_))
            && steps >= Some(2 * LONG_HAUL * board.boxes().len() as u32)
    };
    let plans_go_first = || prefers_plans || has_long_hauls();
    match number {
        2 if !plans_go_first() => (patient, 12),
        4 if plans_go_first() => ((Backward, Kind::Planned, 50_000), 1),
        4 => (hasty, 2),
        5 => (ROLES[5], 4),
        8 if plans_go_first() => (patient, 5),
        8 => (ROLES[2], 1),
        9 => ((Forward, Kind::Planned, LONG_ATTEMPT), 3),
        _ => (ROLES[number], 1),
    }
}

/// One attempt of a member.
#[derive(Serialize, Deserialize)]
pub struct Attempt {
    pub direction: SearchDirection,
    pub kind: Kind,
    pub style: Style,
    /// How many shares of a round it gets.
    pub pace: u64,
    /// How many more searches for a plan it may make, and their quota in percent.
    pub drafts: u32,
    pub quota: u32,
    /// The states that it may spend. They grow without end, so that some attempt is complete.
    pub states: u64,
    #[serde(with = "RngState")]
    pub rng: Rng,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Rng")]
struct RngState(#[serde(getter = "Rng::get_seed")] u64);

impl From<RngState> for Rng {
    fn from(state: RngState) -> Self {
        Self::with_seed(state.0)
    }
}

impl Attempt {
    /// The states that a draft may go without clearing a box. Most that fail never clear one.
    pub fn stall(&self) -> u64 {
        (self.states / 32).max(3000)
    }

    /// Attempt `number` of `member`. With spare goals it cannot pull:
    /// there are too many ends to pull from.
    pub fn new(member: usize, number: u32, geometry: &Geometry, rules: Rules) -> Self {
        let Rules { seed, members, ceiling, prefers_plans, .. } = rules;
        let mut rng =
            Rng::with_seed(u64::from(seed) << 40 | (member as u64) << 32 | u64::from(number));
        let turn = member + number as usize * members.min(ROLES.len());
        let grid = geometry.grid.as_ref().filter(|_| ceiling.is_none());
        let ((direction, kind, states), pace) =
            role(turn % ROLES.len(), grid, geometry.board, prefers_plans);
        let has_plan = kind == Kind::Planned;
        let mut style =
            if has_plan { Style::for_following(&mut rng) } else { Style::for_filling(&mut rng) };
        let mut quota = 50;
        if matches!(kind, Kind::Stepwise | Kind::Thrifty) {
            style.reach = 1;
        }
        if kind == Kind::Thrifty {
            // The matching is its guide, and a box on a goal may be on the wrong one.
            (style.weights[TO_GO], style.patience) = (0, 2);
        }
        if turn >= ROLES.len() || seed > 0 || has_plan && turn > 1 {
            style.vary(&mut rng);
            quota = [15, 30, 50, 50, 70, 90, 100][rng.usize(..7)];
        }
        if has_plan && states >= LONG_ATTEMPT {
            style.press_on(&mut rng);
        }
        let age = (turn / ROLES.len()).min(1 << 14) as u64;
        Self {
            direction: if geometry.is_exact() { direction } else { Forward },
            kind,
            style,
            pace,
            drafts: if has_plan { 2 } else { 0 },
            quota,
            states: states * (16 + age * age) / 16,
            rng,
        }
    }
}
