//! What building a table of deadlocks or bounds may use.

#[derive(Clone, Copy)]
pub struct BuildLimits<'a> {
    /// Bytes, for all tables together, including what building one takes.
    pub memory: u64,
    pub parallel: bool,
    /// Asked often. Once it says no, the build is given up.
    pub go_on: &'a (dyn Fn() -> bool + Sync),
}
