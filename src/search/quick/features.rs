//! The features of a state: the axes of the space that the search moves in.

/// Measures of a state, at these indices. Less is better.
pub type Features = [i32; 8];
/// Stages of the plan to go; without a plan, boxes to place.
pub const TO_GO: usize = 0;
/// Boxes that the plan can no longer use.
pub const STRANDED: usize = 1;
/// The parts that the boxes cut the floor into.
pub const AREAS: usize = 2;
/// Circuits round an island of wall that boxes cut: blocked doors between rooms.
pub const CIRCUITS: usize = 3;
/// Boxes that the plan will strand if they stay, and boxes on the squares of later stages.
pub const EXPOSED: usize = 4;
/// Pairs in which one box stands in the other's way to the targets.
pub const BLOCKS: usize = 5;
/// Boxes that are not on a target or, when clearing, that are still on their own end.
pub const ASTRAY: usize = 6;
/// The boxes' distances from where they are wanted. Under a ceiling, the least pushes of a route.
pub const DISTANCE: usize = 7;
